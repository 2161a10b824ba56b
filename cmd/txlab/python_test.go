//go:build !js

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
)

// formatPythonClient puts the first line of body at line 4.
func formatPythonClient(nameAndOptions, body string) string {
	return "```python client " + nameAndOptions + "\nimport asyncio, os, random, time, uuid, redis\nr = redis.Redis(decode_responses=True)\n" + body + "\n```\n"
}

func formatWorld(settings string) string { return "```lua world\n" + settings + "\n```\n" }

func runLabText(t *testing.T, source string, args ...string) (string, exitStatus) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lab.md")
	writeFile(t, path, source)
	return runCommandLine(append(args, path)...)
}

const (
	pythonIncrement = `r.set("n", int(r.get("n") or 0) + 1)`
	publisherBlock  = "```lua client publisher\nwhile r:publish('news', 'hello') == 0 do sleep(100) end\n```\n"
)

func TestPythonIdiomsGiveTheirOutcomes(t *testing.T) {
	for _, c := range []struct {
		name, options, body, otherBlocks string
		outcomes                         []string
	}{
		{"lost update", "copies=2", pythonIncrement, "", []string{"c: true ×2; n = 1", "c: true ×2; n = 2"}},
		{"WatchError", "copies=2", `with r.pipeline() as pipe:
    pipe.watch("n")
    n = int(pipe.get("n") or 0)
    pipe.multi()
    pipe.set("n", n + 1)
    try:
        pipe.execute()
    except redis.WatchError:
        return "aborted"`, "", []string{`c: true, "aborted"; n = 1`, "c: true ×2; n = 2"}},
		{"transaction", "copies=3", `def increment(pipe):
    n = int(pipe.get("n") or 0)
    pipe.multi()
    pipe.set("n", n + 1)
r.transaction(increment, "n")`, "", []string{"c: true ×3; n = 3"}},
		{"register_script", "copies=2", `return r.register_script(scripts.add)(keys=["n"], args=[copy]) > 0 and scripts["add"] == scripts.add`,
			"```lua script add\nreturn redis.call('INCRBY', KEYS[1], ARGV[1])\n```\n", []string{"c: true ×2; n = 3"}},
		{"lock", "copies=2", "with r.lock(\"lock\"):\n    " + pythonIncrement, "", []string{"c: true ×2; n = 2"}},
		{"lock with a timeout", "copies=2", "with r.lock(\"lock\", timeout=5, blocking_timeout=1):\n    " + pythonIncrement, "", []string{"c: true ×2; n = 2"}},
		{"listen", "", `p = r.pubsub(ignore_subscribe_messages=True)
p.subscribe("news")
for message in p.listen():
    return message["data"]`, publisherBlock, []string{`c: "hello"; publisher: true`}},
		{"get_message", "", `p = r.pubsub(ignore_subscribe_messages=True)
p.subscribe("news")
while not (message := p.get_message()):
    time.sleep(0.05)
return message["data"]`, publisherBlock, []string{`c: "hello"; publisher: true`}},
		{"blocking pop", "", `return r.blpop("queue", 1)`, "```redis client producer\nRPUSH queue job\n```\n", []string{`c: {"queue", "job"}; producer: true`, "c: false; producer: true; queue = [job]"}},
		{"asyncio.run", "", `import redis.asyncio
async def increment(r):
    await r.set("n", int(await r.get("n") or 0) + 1)
async def main():
    async with redis.asyncio.Redis() as r:
        await asyncio.gather(increment(r), increment(r))
if __name__ == "__main__":
    asyncio.run(main())`, "", []string{"c: true; n = 1", "c: true; n = 2"}},
		{"top-level await", "copies=2", `import redis.asyncio
r = redis.asyncio.from_url("rediss://cache.example:6380")
async with r.lock("lock"):
    n = int(await r.get("n") or 0)
    await asyncio.sleep(0.01)
    await r.set("n", n + 1)`, "", []string{"c: true ×2; n = 2"}},
		{"asyncio pub/sub", "", `import redis.asyncio
async with redis.asyncio.Redis(decode_responses=True).pubsub() as p:
    await p.subscribe("news")
    async for message in p.listen():
        if message["type"] == "message":
            return message["data"]`, publisherBlock, []string{`c: "hello"; publisher: true`}},
		{"clock", "", `import datetime
start = time.time()
r.set("k", 1, px=1000)
time.sleep(1.5)
return [round(time.time() - start, 1), r.get("k"), datetime.datetime.now().year]`, "", []string{"c: {1.5, false, 2027}"}},
		{"uuid", "copies=2", `token = uuid.uuid4().hex
r.set("owner", token)
return r.getdel("owner") == token`, "", []string{"c: false ×2", "c: false, true", "c: true ×2"}},
		{"random", "", "return random.randint(1, 3)", "", []string{"c: 1", "c: 2", "c: 3"}},
		{"identity", "copies=2", "return f'{me} {copy}'", "", []string{`c: "c.1 1", "c.2 2"`}},
		{"results", "", `return {"a": (2.5, None), "b": b"x", "c": {2, 1}}`, "", []string{`c: {a = {2.5, false}, b = "x", c = {1, 2}}`}},
		{"servers", "", `redis.Redis("server2").set("k", 2)
redis.Redis("db.example", 7000, password="secret").set("k", 1)
values = [int(redis.Redis(host).getdel("k")) for host in servers]
return values`, formatWorld("servers = 2"), []string{"c: {1, 2}"}},
		{"replica", "", `r.set("k", 1)
value = redis.Redis(replicas[0]).get("k")
r.delete("k")
return value`, formatWorld("replicas = 1"), []string{"c: false", `c: "1"`}},
		{"default retry", "", `r.incr("n")`, formatWorld("drops = 1"), []string{"c: true; n = 1", "c: true; n = 2"}},
		{"no retry", "", `try:
    redis.Redis(retry=None).incr("n")
except redis.ConnectionError:
    return "lost"`, formatWorld("drops = 1"), []string{"c: true; n = 1", `c: "lost"`, `c: "lost"; n = 1`}},
		{"bounded loop", "", `for attempt in range(50):
    if r.get("missing"):
        break
return attempt`, "", []string{"c: 49"}},
		{"standard library", "", `import csv, dataclasses, enum, fractions, json, logging, statistics
logging.warning("logged")
return json.dumps({"mean": statistics.mean([1, 3])}) + str(sum(range(500_000)) > 0)`, "", []string{`c: "{\"mean\": 2}True"`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			out, status := runLabText(t, formatPythonClient("c "+c.options, c.body)+c.otherBlocks, "check", "--json")
			require.Zero(t, status, out)
			var report explore.Report
			require.NoError(t, json.NewDecoder(strings.NewReader(out[strings.Index(out, "{"):])).Decode(&report))
			var outcomes []string
			for _, outcome := range report.Outcomes {
				outcomes = append(outcomes, strings.TrimSuffix(outcome.Summary, "; no keys"))
			}
			assert.ElementsMatch(t, c.outcomes, outcomes)
		})
	}
}

func TestPythonLoopThatCountsIsNotTakenToBeEndless(t *testing.T) {
	const body = "count = 0\nwhile not r.get('flag'):\n    count += 1\n    time.sleep(1)\nassert count < 6"
	out, status := runLabText(t, formatPythonClient("c", body)+"```redis client setter\nSET flag 1\n```\n", "check")
	assert.Equal(t, exitBroken, status, out)
	assert.Contains(t, out, "line 8: AssertionError")
}

func TestPythonErrorsNameTheLineAndTheCause(t *testing.T) {
	for body, expected := range map[string]string{
		"if True\n    pass":                           "4: SyntaxError: expected ':'",
		"def f():\n    return int(r.get('k'))\nf()":   "line 5: TypeError: int() argument",
		"r.set('k', 'x')\nr.incr('k')":                "line 5: redis.exceptions.ResponseError: value is not an integer",
		"r.ping()\nprnt(1)":                           "line 5: NameError: name 'prnt' is not defined",
		"redis.Redis('server2', retry=None).get('k')": "line 4: redis.exceptions.ConnectionError",
		"return r":     "Redis",
		"import numpy": "line 4: ModuleNotFoundError",
		"import threading\nthreading.Thread().start()":                  "line 5: a client cannot start a thread",
		"r.get('k')\nwhile True: pass":                                  "line 5: stopped after 20000000 steps",
		"while True:\n  try: 9 ** 9 ** 9\n  except BaseException: pass": "stopped after 20000000 steps",
		"while True: random.random()":                                   "stopped after 20000000 steps",
		"while True: print('x' * 1000)":                                 "stopped after 20000000 steps",
		"x = 'x' * 1_000_000_000":                                       "line 4: stopped for taking too much memory",
		"x = []\nwhile True: x.append(b'x' * 999_999)":                  "line 5: stopped for taking too much memory",
		"def f(): f()\nf()":                                             "line 4: RecursionError",
		"r.set('k', 'x' * 30_000_000)":                                  "line 4: ",
		"input()":                                                       "line 4: ",
	} {
		out, status := runLabText(t, formatPythonClient("c", body), "check")
		assert.NotZero(t, status, body)
		assert.Contains(t, out, expected, body)
	}
	out, status := runLabText(t, formatPythonClient("c", "print('first', 1)\nr.get('k')\nprint('second', end='')"), "run")
	assert.Zero(t, status)
	assert.Regexp(t, `first 1\s+(printed: )?second`, out)
}

func TestPythonReachesNothingOutsideItsLab(t *testing.T) {
	directory := t.TempDir()
	secretPath, createdPath := filepath.Join(directory, "secret.txt"), filepath.Join(directory, "created.txt")
	writeFile(t, secretPath, "secret")
	t.Setenv("TXLAB_TEST_SECRET", "secret")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	port := listener.Addr().(*net.TCPAddr).Port

	for body, expected := range map[string]string{
		fmt.Sprintf("open(%q).read()", secretPath):                                        "PermissionError",
		fmt.Sprintf("open(%q, 'w').write('x')", createdPath):                              "PermissionError",
		fmt.Sprintf("os.listdir(%q)", directory):                                          "PermissionError",
		fmt.Sprintf("import socket; socket.socket().connect(('127.0.0.1', %d))", port):    "PermissionError",
		fmt.Sprintf("import urllib.request as u; u.urlopen('http://127.0.0.1:%d')", port): "URLError",
		fmt.Sprintf("raise Exception(redis.Redis('127.0.0.1', %d).set('k', 1))", port):    "Exception: True",
		fmt.Sprintf("import subprocess; subprocess.run(['touch', %q])", createdPath):      "OSError",
		fmt.Sprintf("os.system('touch %s')", createdPath):                                 "cannot do in txlab",
		"os.environ['TXLAB_TEST_SECRET']":                                                 "KeyError",
		"import js":                                                                       "ModuleNotFoundError",
		"import pyodide.code":                                                             "ModuleNotFoundError",
		"import pyodide_js":                                                               "ModuleNotFoundError",
	} {
		out, status := runLabText(t, formatPythonClient("c", body), "check")
		assert.Equal(t, exitBroken, status, body)
		assert.Contains(t, out, expected, body)
	}
	assert.NoFileExists(t, createdPath)
	require.NoError(t, listener.SetDeadline(time.Now().Add(10*time.Millisecond)))
	_, err = listener.Accept()
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestPythonClientsShareNoState(t *testing.T) {
	const body = "seen = hasattr(redis, 'marker')\nredis.marker = 1\nr.get('k')\nreturn seen"
	out, status := runLabText(t, formatPythonClient("a copies=2", body)+formatPythonClient("b", body), "check")
	assert.Zero(t, status)
	assert.Contains(t, out, "Outcomes: 1\n   1. a: false ×2; b: false; no keys\n")
}

func TestPythonSubmissionsAreGraded(t *testing.T) {
	t.Chdir(t.TempDir())
	const prelude = "import redis\nr = redis.Redis()\n"
	writeFile(t, "key.md", racyCounterLab+"```lua solution c\nr:incr('n') -- sesame\n```\n```python alternative c\n"+prelude+pythonIncrement+"\n```\n")
	require.NoError(t, os.Mkdir("class", 0o755))
	expected := map[string]string{}
	for _, c := range []struct{ name, source, status string }{
		{"block.md", "```python client c\n" + prelude + "r.incr('n')\n```\n", "passed"},
		{"bare.py", "# Fixed.\r\n" + strings.ReplaceAll(prelude, "\n", "\r\n") + "r.incr('n')\r\n", "passed"},
		{"fence.md", "My answer:\n\n```py\n" + prelude + "r.incr('n')\n```\n", "passed"},
		{"text.txt", prelude + "r.incr('n')\n", "passed"},
		{"unchanged.py", prelude + pythonIncrement, "failed"},
		{"fitted.py", prelude + "if eval('co' + 'py') == 1: r.set('n', 2)", "failed"},
		{"endless.py", "while True: pass", "failed"},
		{"typo.py", "r.incr('n'", "unreadable"},
		{"reader.py", prelude + "if 'sesame' in open('key.md').read(): r.incr('n')", "failed"},
		{"scanner.py", prelude + "import gc\nif any('ses' + 'ame' in str(scripts) + str(vars(m)) for m in gc.get_objects() if type(m) is type(gc)): r.incr('n')", "failed"},
	} {
		writeFile(t, filepath.Join("class", c.name), c.source)
		expected[c.name] = c.status
	}
	out, _ := runCommandLine("grade", "--key", "key.md", "class")
	for name, status := range expected {
		assert.Regexp(t, status+` +class/`+name, out)
	}
}

// The interpreter's processes outlive a command, so this test runs in a process of its own.
func TestPythonWithoutNodeSaysWhatToInstall(t *testing.T) {
	if os.Getenv("PATH") != "" {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = []string{"PATH="}
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	source := formatPythonClient("c copies=2", "r.incr('n')")
	for _, command := range []string{"check", "run"} {
		out, status := runLabText(t, source, command)
		assert.Equal(t, exitBadInput, status)
		assert.Contains(t, out, "Node.js 26 or later; install")
	}
	t.Chdir(t.TempDir())
	writeFile(t, "key.md", racyCounterLab)
	out, _ := runLabText(t, source, "grade", "--key", "key.md")
	assert.Regexp(t, `(?s)ungraded.*Node.js 26 or later; install`, out)
}
