//go:build redis

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const redisPyPrelude = `import os, redis
def connect(name="REDIS_URL"): return redis.Redis.from_url(os.environ[name], decode_responses=True)
r = connect()
`

const nodePrelude = `import net from "node:net";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
const socket = net.connect(new URL(process.env.REDIS_URL).port);
const read = async () => String(await once(socket, "data"));
const call = (line) => socket.write(line + "\r\n") && read();
`

const asyncioPrelude = `import asyncio, os
async def call(line):
    writer.write(line.encode() + b"\r\n")
    return await reader.read(9999)
async def main():
    global reader, writer
    reader, writer = await asyncio.open_connection("127.0.0.1", int(os.environ["REDIS_URL"].rpartition(":")[2]))
`

func writeNodeClient(t *testing.T, body string) string {
	t.Helper()
	return "p=node " + writeProgram(t, "p.mjs", nodePrelude+body+"\nsocket.destroy();")
}

func writeAsyncioClient(t *testing.T, lines ...string) string {
	t.Helper()
	return "p=python " + writeProgram(t, "p.py", asyncioPrelude+"    "+strings.Join(lines, "\n    ")+"\nasyncio.run(main())")
}

func listOutcomes(t *testing.T, args ...string) (summaries []string) {
	t.Helper()
	report := checkAsJSON(t, args...)
	assert.Empty(t, report.Limit)
	for _, outcome := range report.Outcomes {
		summaries = append(summaries, outcome.Summary)
	}
	return summaries
}

func TestStallFiresTheTimersThatItOutlasts(t *testing.T) {
	for name, client := range map[string]string{
		"node": writeNodeClient(t, `let count = 0; for (const delay of [100, 900]) setTimeout(() => count++, delay).unref();
			await call("GET k"); console.log(count);`),
		"asyncio": writeAsyncioClient(t, "fired = []", "for delay in (0.1, 0.9): asyncio.get_running_loop().call_later(delay, fired.append, 1)",
			`await call("GET k")`, "print(len(fired))"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := []string{"--copies=1", "--client", client}
			assert.ElementsMatch(t, []string{"p: 0; no keys"}, listOutcomes(t, args...))
			assert.ElementsMatch(t, []string{"p: 0; no keys", "p: 1; no keys"}, listOutcomes(t, append(args, "--stalls=1", "--max-stall=899")...))
			assert.ElementsMatch(t, []string{"p: 0; no keys", "p: 1; no keys", "p: 2; no keys"}, listOutcomes(t, append(args, "--stalls=1")...))
		})
	}
}

func TestShortStallBringsATimerForward(t *testing.T) {
	t.Parallel()
	client := writeNodeClient(t, `let isLate = false; setTimeout(() => isLate = true, 1000).unref();
		await call("GET k"); await sleep(600); console.log(isLate ? "late" : "early");`)
	assert.Contains(t, listOutcomes(t, "--copies=1", "--stalls=1", "--max-stall=500", "--client", client), `p: "late"; no keys`)
}

func TestMessageDoesNotRestartATimer(t *testing.T) {
	t.Parallel()
	lab := writeProgram(t, "lab.md", "```lua client p\n```\n```lua client publisher\nfor i = 1, 2 do sleep(600) r:publish('c', i) end\n```\n"+
		"```lua world\nstart_window = 0\n```\n")
	client := writeNodeClient(t, `await call("SUBSCRIBE c"); let count = 0; socket.on("data", () => count++); await sleep(1000); console.log(count);`)
	assert.Contains(t, listOutcomes(t, lab, "--client", client), "p: 1; publisher: true; no keys")
}

func TestRetryLoopWithADeadlineTimerEnds(t *testing.T) {
	t.Parallel()
	client := writeNodeClient(t, `let isOver = false; setTimeout(() => isOver = true, 1500);
		while (!isOver) { await call("GET k"); await sleep(1); }`)
	out, status := runWithPrograms(t, "check", "--copies=1", "--client", client)
	assert.Zero(t, status, out)
}

func TestSavedCounterexampleKeepsACommandTimeout(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "saved.md")
	client := writeNodeClient(t, `const reply = call("INCR n");
		if (!await Promise.race([reply, sleep(500, false, { ref: false })])) { await reply; await call("INCR n"); }`)
	_, _ = runWithPrograms(t, "check", "--copies=1", "--stalls=1", "--client", client, "--save", saved)
	out, status := runWithPrograms(t, "run", saved, "--schedule", saved)
	assert.Equal(t, exitBroken, status, out)
	assert.Contains(t, out, "n = 2")
}

func TestClosedConnectionPrecedesItsReplacement(t *testing.T) {
	t.Parallel()
	program := writeProgram(t, "p.py", pythonPrelude+`address = sock.getpeername(); sock.sendall(b"INCR n\r\n"); sock.close()
sock = socket.create_connection(address); print(call("EXISTS n"))`)
	assert.Equal(t, []string{"p: 1; n = 1"}, listOutcomes(t, "--copies=1", "--client", "p=python "+program))
}

func TestSubscriberMissesAMessageOnlyIfItSubscribesLast(t *testing.T) {
	t.Parallel()
	lab := writeProgram(t, "lab.md", "```lua client p\n```\n```lua client publisher\nr:set('done', 1) r:publish('c', 'x')\n```\n")
	const subscribe, read = "s = r.pubsub(); s.subscribe('c'); s.get_message(timeout=None)\n", "is_done = r.get('done')\n"
	for body, expected := range map[string]exitStatus{subscribe + read: 0, read + subscribe: exitBroken} {
		program := writeProgram(t, "p.py", redisPyPrelude+body+"print(is_done or next(s.listen())['data'])")
		out, status := runWithPrograms(t, "check", lab, "--client", "p=python "+program)
		assert.Equal(t, expected, status, out)
		assert.Contains(t, out, `p: "x"`)
	}
}

func TestProgramsMeetEachTopologyAndItsFaults(t *testing.T) {
	for name, test := range map[string]struct {
		body     string
		flags    []string
		expected []string
	}{
		"two servers": {
			`connect("REDIS_URL_2").set("copy", r.incr("n"))`, []string{"--servers=2", "--copies=2"},
			[]string{"p: true ×2; n on server 1 = 2, copy on server 2 = 1", "p: true ×2; n on server 1 = 2, copy on server 2 = 2"},
		},
		"restart": {
			"r.set('k', 1)\ntry: print(r.exists('k'))\nexcept redis.ConnectionError: print('reconnected', r.exists('k'))",
			[]string{"--restarts=1", "--persistence=none"},
			[]string{"p: 1; k = 1", "p: 1; no keys", `p: "reconnected 0"; no keys`, "p: raised an error; no keys"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client := "p=python " + writeProgram(t, "p.py", redisPyPrelude+test.body)
			assert.ElementsMatch(t, test.expected, listOutcomes(t, append([]string{"--copies=1", "--client", client}, test.flags...)...))
		})
	}
}
