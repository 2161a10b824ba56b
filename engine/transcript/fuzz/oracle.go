//go:build redis

package fuzz

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"txlab/engine/resp"
	"txlab/engine/transcript"
)

// oracle talks to real Redis. It never waits for a client's reply, which may rightly never come:
// it makes a round trip on a connection of its own, and then takes whatever has arrived.
type oracle struct {
	address string
	clock   clock
	control net.Conn
	replies *bufio.Reader
	clients map[string]*net.TCPConn
	buffer  [1 << 16]byte
	err     error // the first failure, after which nothing is done
}

func dialOracle(address string, clock clock) (*oracle, error) {
	control, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &oracle{address: address, clock: clock, control: control, replies: bufio.NewReader(control), clients: map[string]*net.TCPConn{}}, nil
}

func (o *oracle) recordError(err error) bool {
	if o.err == nil && err != nil {
		o.err = fmt.Errorf("talking to Redis: %w", err)
	}
	return o.err != nil
}

func (o *oracle) runCommand(args ...string) string {
	const timeout = time.Minute
	if o.recordError(o.control.SetDeadline(time.Now().Add(timeout))) {
		return ""
	}
	if _, err := o.control.Write(resp.AppendCommand(nil, args)); o.recordError(err) {
		return ""
	}
	reply, err := resp.ReadReply(o.replies)
	if !o.recordError(err) && reply.IsError() {
		o.recordError(errors.New(reply.Str))
	}
	return reply.Str
}

// sweepHashes makes every hash drop its expired fields. The background pass can be seconds late for a deadline that was moved.
const sweepHashes = `for db = 0, 15 do
	if redis.pcall('SELECT', db).err then break end
	for _, key in ipairs(redis.call('SCAN', 0, 'COUNT', 1000, 'TYPE', 'hash')[2]) do redis.call('HRANDFIELD', key) end
end`

// setTime reports whether the background pass, which also keeps the clock of idle times, then expires the expected number of keys and fields.
func (o *oracle) setTime(now int64, expiring expiries) bool {
	const idleClockBits, timeout = 24, 3 * time.Second
	before := parseExpiries(o.runCommand("INFO", "stats"))
	o.recordError(o.clock.set(now))
	idleClock := fmt.Sprintf("\nlru_clock:%d\r", now/1000%(1<<idleClockBits))
	for start := time.Now(); o.err == nil && time.Since(start) < timeout; time.Sleep(time.Millisecond) {
		if info := o.runCommand("INFO", "server", "stats"); strings.Contains(info, idleClock) && parseExpiries(info).subtract(before) == expiring {
			return true
		}
		if expiring[1] > 0 {
			o.runCommand("EVAL", sweepHashes, "0")
		}
	}
	return false
}

// synchronize returns once Redis has run all that was sent before. The replies may be one more synchronize behind.
func (o *oracle) synchronize() { o.runCommand("PING") }

// reset makes Redis as good as new, with every client connected.
func (o *oracle) reset() {
	o.connect(allClients...)
	defaults := splitValues("CONFIG SET min-replicas-to-write 0")
	for _, name := range settingNames {
		defaults = append(defaults, name, settings[name][0])
	}
	for _, args := range [][]string{defaults, splitValues("CLIENT NO-TOUCH ON"), splitValues("FLUSHALL SYNC"), splitValues("SCRIPT FLUSH"), splitValues("FUNCTION FLUSH")} {
		o.runCommand(args...)
	}
	if !o.setTime(startTime, expiries{}) {
		o.recordError(errors.New("it does not follow the clock that LD_PRELOAD gives it"))
	}
}

// connect opens a new connection for each client.
func (o *oracle) connect(clients ...string) {
	for _, client := range clients {
		o.disconnect(client)
		if conn, err := net.Dial("tcp", o.address); !o.recordError(err) {
			o.clients[client] = conn.(*net.TCPConn)
		}
	}
	o.synchronize()
	o.synchronize()
}

func (o *oracle) disconnect(client string) {
	if conn := o.clients[client]; conn != nil {
		_ = conn.SetLinger(0) // a long run would otherwise use up the ports
		conn.Close()
	}
}

func (o *oracle) send(client string, args []string) {
	if o.err == nil {
		_, err := o.clients[client].Write(resp.AppendCommand(nil, args))
		o.recordError(err)
	}
}

// readAvailable returns what a client has been sent, followed by Disconnected if its connection has ended.
func (o *oracle) readAvailable(client string) (text string) {
	raw, err := o.clients[client].SyscallConn()
	if o.recordError(err) {
		return ""
	}
	o.recordError(raw.Read(func(fd uintptr) bool {
		for {
			n, err := syscall.Read(int(fd), o.buffer[:])
			if n > 0 {
				text += string(o.buffer[:n])
				continue
			}
			if !errors.Is(err, syscall.EAGAIN) {
				text += transcript.Disconnected
			}
			return true
		}
	}))
	return text
}

func (o *oracle) close() {
	for _, client := range allClients {
		o.disconnect(client)
	}
	o.control.Close()
}

// waitForCluster moves a new cluster node's clock on until it serves keys.
func (o *oracle) waitForCluster() error {
	for now := int64(startTime - 10_000); now < startTime; now += 100 {
		o.recordError(o.clock.set(now))
		if time.Sleep(10 * time.Millisecond); strings.Contains(o.runCommand("CLUSTER", "INFO"), "cluster_state:ok") {
			return o.err
		}
	}
	return errors.New("the cluster did not come up")
}
