//go:build redis && !js

package lessons_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/transcript"
)

// conflictDriver calls the handout's buy twice: alone, and then with a concurrent write just before the transaction.
// Then it tries the handout's other claims. It prints each batch of commands that redis-py sends.
const conflictDriver = `
import sys, redis
host, port = sys.argv[1].split(":")
other_client = redis.Redis(host, int(port))
other_client.mset({"stock": 2, "orders": 0})

class Spy(redis.Connection):
    interfere = lose_reply = False
    def send_packed_command(self, command, *args, **options):
        words = b"".join(command).decode().split("\r\n")
        names = [word for word in words if word in ("WATCH", "GET", "MULTI", "SET", "EXEC")]
        if names:
            print(*names)
        if Spy.interfere and "MULTI" in names:
            other_client.decr("stock")
        super().send_packed_command(command, *args, **options)
        if Spy.lose_reply and "EXEC" in names:
            self.can_read(timeout=5)
            raise redis.ConnectionError

shop = redis.Redis(connection_pool=redis.ConnectionPool(Spy, host=host, port=int(port)))
print(buy(shop))
Spy.interfere = True
try:
    buy(shop)
except redis.WatchError:
    print("WatchError")

Spy.interfere, Spy.lose_reply = False, True
other_client.mset({"stock": 2, "orders": 0})
try:
    buy(shop)
except redis.WatchError:
    print("WatchError with orders at", int(other_client.get("orders")))

Spy.lose_reply = False
print(other_client.transaction(lambda p: "bought", "stock"), other_client.transaction(lambda p: "bought", "stock", value_from_callable=True))
shop.pipeline().set("a", 1).execute()
shop.pipeline(transaction=False).set("a", 1).execute()
`

func TestRedisPyBehavesAsItsLessonSays(t *testing.T) {
	venvPython, _ := filepath.Abs("../../.tools/venv/bin/python")
	python := cmp.Or(os.Getenv("PYTHON"), venvPython)
	program := listCodeSamples(parseLesson(t, "redis-py"))[0] + conflictDriver
	output, err := exec.Command(python, "-c", program, transcript.StartRedis(t).Address).CombinedOutput()
	require.NoError(t, err, "%s", output)
	const roundTrips = "WATCH\nGET\nMULTI SET EXEC\n"
	assert.Equal(t, roundTrips+"bought\n"+roundTrips+"WatchError\n"+
		roundTrips+"WatchError with orders at 1\n[] bought\nMULTI SET EXEC\nSET\n", string(output))
}
