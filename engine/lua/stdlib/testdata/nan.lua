-- Prints each math function's results for edge arguments, with "." for any result but NaN.
local nan = 0/0
local arguments = {-2, 2, -1, 0, 1/0, -1/0, nan, -nan, 0.5, -0.5, 1, 3}
local lines = {}

local function addLine(label, f)
  local fields = {label}
  for i, x in ipairs(arguments) do
    local result = f(x)
    fields[i + 1] = result ~= result and tostring(result) or "."
  end
  lines[#lines + 1] = table.concat(fields, " ")
end

for name in ("abs ceil floor sqrt deg rad exp log log10 sin cos tan asin acos atan sinh cosh tanh frexp modf"):gmatch("%w+") do
  addLine(name, math[name])
end
for name in ("atan2 fmod pow ldexp max min"):gmatch("%w+") do
  for _, x in ipairs(arguments) do
    addLine(name .. "(" .. x .. ")", function(y) return math[name](x, y) end)
  end
end
for _, x in ipairs(arguments) do
  addLine(x .. "^", function(y) return x ^ y end)
end
return table.concat(lines, "\n")
