-- Calls the libraries with random arguments, and returns each call with its outcome.
-- math.random is the same in Redis and txlab, so a seed (ARGV[1]) gives both the same calls.
math.randomseed(ARGV[1])
local random, lines = math.random, {}

local function pick(list) return list[random(#list)] end

local function join(pieces, most)
  local text = ''
  for _ = 1, random(0, most) do text = text .. pick(pieces) end
  return text
end

local function show(value)
  if value ~= value then return 'NaN' end
  if type(value) == 'number' then return ('%.17g'):format(value) end
  if type(value) == 'string' then return ('%q'):format(value) end
  if type(value) ~= 'table' then return type(value) == 'boolean' and tostring(value) or type(value) end
  local fields = {}
  for k, v in pairs(value) do fields[#fields + 1] = show(k) .. '=' .. show(v) end
  table.sort(fields)
  return '{' .. table.concat(fields, ',') .. '}'
end

local function try(name, f, ...)
  local arguments = show { ... }
  lines[#lines + 1] = name .. arguments .. ' -> ' .. show { pcall(f, ...) }
end

local function number()
  return pick { random(-9, 9), random(-70000, 70000), random(-999, 999) / 8, (random() - 0.5) * 10 ^ random(-9, 19), 2 ^ random(0, 62) * pick { 1, -1 } + random(-1, 1) }
end

local function anything()
  return pick { number(), random(-6, 6), random(-6, 6), join({ 'a', 'B', '1', ' ', '\0', '\200' }, 6), tostring(random(-3, 9)), true, {} }
end

local function list()
  local items = {}
  for i = 1, random(0, 12) do items[i] = random(9) end
  return items
end

local function tree(depth)
  if depth == 0 or random(3) == 1 then return pick { number(), join({ 'a', '"', '/', '\n', '\1', '\255' }, 40), true, false } end
  if random(3) == 1 then return { [pick { 'k', 0, 2, 12, 1.5 }] = tree(depth - 1) } end
  local items = {}
  for i = 1, random(0, 3) do items[i] = tree(depth - 1) end
  return items
end

local subjectPieces = { 'a', 'b', 'ab', '1', ' ', '(', ')', '-', ']', '%', '\0', 'A' }
local patternPieces = { 'a', 'b', '.', '.', '%a', '%d', '%S', '%z', '*', '*', '+', '-', '?', '(', ')', '()', '(.)', '(a*)', '[', ']', '[ab]', '[^a]',
  '[a-', '^', '$', '%', '%1', '%2', '%b()', '%f[%w]', '%(' }
local jsonPieces = { '[', ']', '{', '}', ',', ':', '"', '"a"', '"a":', '1', '0', '-', '+', '.', 'e', 'x', 'p', ' ', 'true', 'null', 'inf', '\\', '\\n', '\\u00e9', '\\ud83d', '\\ude00' }
local structPieces = { 'b', 'B', 'h', 'H', 'l', 'L', 'T', 'i', 'I', 'i3', 'I7', 'i9', 'x', 'c', 'c2', 'c0', 's', '<', '>', '!', '!4', ' ' }
local bytes = { '\0', '\1', '\2', '\127', '\129', '\145', '\146', '\161', '\192', '\195', '\204', '\205', '\209', '\210', '\211', '\217', '\220', '\222', '\255' }

local function allMatches(subject, pattern)
  local found = {}
  for first, second in string.gmatch(subject, pattern) do found[#found + 1] = { first, second } end
  return found
end

local function changing(f)
  return function(items, ...) return { f(items, ...) }, items end
end

local function sortWithTies(keys, order)
  local places = {}
  for i in ipairs(keys) do places[i] = i end
  table.sort(places, function(a, b) return (keys[a] or 0) - (keys[b] or 5) < order end)
  return places
end

for _ = 1, 20 do
  local subject, pattern = join(subjectPieces, 8), join(patternPieces, 5)
  try('find', string.find, subject, pattern, random(-9, 9), random(9) == 1)
  try('match', string.match, subject, pattern)
  try('gsub', string.gsub, subject, pattern, join({ 'x', '%0', '%1', '%2', '%%', '%' }, 3), pick { 99, 99, 1, 0 })
  try('gmatch', allMatches, subject, pattern)

  local directive = '%' .. join({ '-', '+', ' ', '#', '0' }, 3) .. pick { '', '', 1, 7, 25 } .. pick { '', '', '.', '.0', '.1', '.5', '.20' }
  try('format', string.format, directive .. pick { 'd', 'i', 'u', 'o', 'x', 'X', 'e', 'E', 'f', 'g', 'g', 'G', 'c', 's', 'q' }, number())
  local name = pick { 'sub', 'byte', 'upper', 'reverse', 'len', 'char' }
  try(name, string[name], anything(), anything(), anything())

  name = pick { 'insert', 'remove', 'concat' }
  try(name, changing(table[name]), list(), random(-2, 14), random(-2, 14))
  try('sort', sortWithTies, list(), pick { 0, 0, 0, 1 })

  name = pick { 'floor', 'ceil', 'abs', 'sqrt', 'fmod', 'modf', 'frexp', 'ldexp', 'max', 'min', 'deg', 'rad' }
  try(name, math[name], anything(), anything())
  name = pick { 'tobit', 'bnot', 'bswap', 'band', 'bor', 'bxor', 'lshift', 'rshift', 'arshift', 'rol', 'ror', 'tohex' }
  try(name, bit[name], anything(), anything())

  try('cjson.decode', cjson.decode, join(jsonPieces, 7))
  try('cjson.encode', cjson.encode, tree(3))
  try('cmsgpack.pack', cmsgpack.pack, tree(3))
  try('cmsgpack.unpack', cmsgpack.unpack, join(bytes, 10))

  local format = join(structPieces, 4)
  try('struct.pack', struct.pack, format, number(), anything(), number(), number())
  try('struct.unpack', struct.unpack, format, join(bytes, 30), random(1, 3))
  try('struct.size', struct.size, format)
  try('redis.call', redis.call, 'ECHO', random(-1e9, 1e9) / 10 ^ random(-9, 15))
end
return lines
