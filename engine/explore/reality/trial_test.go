//go:build redis

package reality

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/meter"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// faultOdds is one in how many commands gets a fault, while the budget lasts.
	faultOdds = 3
	// trialTimeout abandons a trial that has deadlocked, or that waits for a long TTL.
	trialTimeout = 1500 * time.Millisecond
	// maxPause bounds late arrivals and stalls, so that a lab with long TTLs still gets many trials.
	maxPause = 1200 * time.Millisecond
)

// trial runs a lab's clients once, concurrently and in real time. It uses none of the simulator's rules.
type trial struct {
	t       *testing.T
	model   *sim.Model
	servers []*realServer
	// ttl is the shortest that the lab sets, or 0.
	ttl      time.Duration
	deadline time.Time

	// mutex guards the rest, and the Lua VM. powerMutex keeps a restart apart from other clients' commands.
	mutex      sync.Mutex
	powerMutex sync.RWMutex
	random     *rand.Rand
	budgets    sim.Budgets
	isInvalid  bool
}

type clientRun struct {
	*trial
	sim.Client
	proxies []*proxy
	conns   []*connection
	// delay is the time that the machine has cost it, which is a stall that no budget paid for.
	delay time.Duration
}

func (tr *trial) drawInt(count int) int {
	tr.mutex.Lock()
	defer tr.mutex.Unlock()
	return tr.random.IntN(count)
}

func (tr *trial) spendBudget(budget lab.Budget) bool {
	isDrawn := tr.drawInt(faultOdds) == 0
	tr.mutex.Lock()
	defer tr.mutex.Unlock()
	if isDrawn = isDrawn && tr.budgets[budget] > 0; isDrawn {
		tr.budgets[budget]--
	}
	return isDrawn
}

func (tr *trial) invalidate() {
	tr.mutex.Lock()
	defer tr.mutex.Unlock()
	tr.isInvalid = true
}

// drawPause is short, or near the TTL, or past it.
func (tr *trial) drawPause(limit int64) time.Duration {
	pause := time.Duration(tr.drawInt(500)) * time.Microsecond
	if tr.ttl < maxPause {
		pause += []time.Duration{0, 0, tr.ttl, tr.ttl + tr.ttl/4}[tr.drawInt(4)] + min(tr.ttl, time.Duration(tr.drawInt(1500))*time.Microsecond)
	}
	return min(pause, time.Duration(min(limit, maxPause.Milliseconds()))*time.Millisecond)
}

// run gives the outcome, unless the trial went outside the lab's budgets or did not end.
func (tr *trial) run() (_ outcome, isValid bool) {
	tr.deadline, tr.budgets, tr.isInvalid = time.Now().Add(maxPause+trialTimeout), tr.model.Lab.Settings.Budgets, false
	tr.runSetup()
	results := make([]string, len(tr.model.Clients))
	var clients sync.WaitGroup
	for i, definition := range tr.model.Clients {
		c := &clientRun{trial: tr, Client: definition, conns: make([]*connection, len(tr.servers))}
		for _, server := range tr.servers {
			c.proxies = append(c.proxies, startProxy(tr.t, func() string { return server.redis.Address }))
		}
		clients.Go(func() { results[i] = c.runToEnd() })
	}
	clients.Wait()
	if tr.spendBudget(lab.Restarts) {
		tr.restart(tr.drawInt(len(tr.servers)))
	}
	return readOutcome(tr.model, results, func(serverIndex int, args ...string) resp.Value { return tr.servers[serverIndex].query(args) }), !tr.isInvalid
}

func (tr *trial) runSetup() {
	execute := func(serverIndex int, args []string) client.Input {
		return client.NewReplyInput(tr.servers[serverIndex].query(args), 2)
	}
	for _, server := range tr.servers {
		server.reset()
	}
	for _, block := range tr.model.Lab.BlocksOfKind(lab.Setup) {
		for _, command := range block.Commands {
			execute(0, command.Args)
		}
		if block.Language == lab.Lua {
			program, err := client.NewLibrary(tr.model.Lab).Compile(&block)
			require.NoError(tr.t, err)
			_, raised := program.RunInline(tr.model.InlineEnvironment("setup"), sim.Epoch, nil, execute)
			require.Nil(tr.t, raised)
		}
	}
	for _, server := range tr.servers {
		server.markDurable()
	}
}

func (tr *trial) restart(serverIndex int) {
	tr.powerMutex.Lock()
	defer tr.powerMutex.Unlock()
	// A restart takes real time, and past two seconds a write is safe.
	if tr.ttl > 0 && tr.ttl < maxPause || time.Until(tr.deadline) < maxPause+trialTimeout-1900*time.Millisecond {
		tr.invalidate()
	}
	tr.servers[serverIndex].losePower(tr.model.Lab.Settings.Persistence, rand.New(rand.NewPCG(uint64(tr.drawInt(1<<30)), 0)))
}

func (c *clientRun) runToEnd() (result string) {
	environment := c.Environment
	environment.Meter, environment.Seed = &meter.Meter{}, uint64(c.drawInt(1<<30))<<16
	c.mutex.Lock()
	execution := c.Program.Start(environment)
	c.mutex.Unlock()
	defer func() {
		for i, p := range c.proxies {
			c.closeConn(i)
			p.stop()
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		execution.Close()
		c.isInvalid = c.isInvalid || time.Now().After(c.deadline) || c.ttl > 0 && c.delay > c.ttl/4
	}()
	time.Sleep(c.drawPause(c.model.Lab.Settings.StartWindow))
	for in := (client.Input{}); time.Now().Before(c.deadline); {
		var out client.Output
		started := time.Now()
		c.mutex.Lock()
		execution.Resume(&in, &out)
		c.mutex.Unlock()
		var intendedPause time.Duration
		switch in = (client.Input{}); {
		case out.Kind == client.OpReturn:
			return out.Result.String()
		case out.Kind == client.OpRaise:
			return failedResult
		case out.Kind == client.OpSleep:
			intendedPause = time.Duration(out.Duration) * time.Millisecond
			time.Sleep(min(intendedPause, time.Until(c.deadline)))
		case out.Kind == client.OpCommand && c.injectFault(lab.Crashes):
			if c.drawInt(2) == 0 {
				c.send(&out.Op, forwardRequest)
			}
			return crashedResult
		case out.Kind == client.OpCommand:
			if c.injectFault(lab.Stalls) {
				stallStart := time.Now()
				time.Sleep(c.drawPause(c.model.Lab.Settings.MaxStall))
				intendedPause = time.Since(stallStart)
			}
			in = c.sendWithFaults(&out.Op)
		}
		c.delay += time.Since(started) - intendedPause
	}
	return ""
}

func (c *clientRun) injectFault(budget lab.Budget) bool {
	return !c.Block.Reliable && c.spendBudget(budget)
}

func (c *clientRun) sendWithFaults(op *client.Op) client.Input {
	switch {
	case c.injectFault(lab.Drops):
		return c.send(op, cutBeforeRequest+proxyFault(c.drawInt(3)))
	case c.spendBudget(lab.Restarts):
		if c.drawInt(2) == 0 {
			c.restart(op.Server)
			return c.send(op, forwardRequest)
		}
		// Another client may come between the command and the restart, as it may between a command and its lost reply.
		in := c.send(op, cutBeforeReply)
		c.restart(op.Server)
		return in
	default:
		return c.send(op, forwardRequest)
	}
}

func (c *clientRun) send(op *client.Op, fault proxyFault) client.Input {
	c.powerMutex.RLock()
	defer c.powerMutex.RUnlock()
	if c.conns[op.Server] == nil {
		conn, err := c.proxies[op.Server].dial()
		if err != nil {
			c.t.Error(err)
			return client.Input{ConnectionLost: true}
		}
		_ = conn.SetDeadline(c.deadline)
		c.conns[op.Server] = &connection{conn, bufio.NewReader(conn)}
	}
	c.proxies[op.Server].nextFault.Store(int32(fault))
	reply, err := c.conns[op.Server].execute(op.Args...)
	if err != nil {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.invalidate()
		}
		c.closeConn(op.Server)
		return client.Input{ConnectionLost: true}
	}
	if sim.IsCommand(op.Args, "waitaof") && slices.ContainsFunc(reply.Items, func(count resp.Value) bool { return count.Int > 0 }) {
		c.servers[op.Server].markDurable()
	}
	return client.NewReplyInput(reply, 2)
}

func (c *clientRun) closeConn(serverIndex int) {
	if conn := c.conns[serverIndex]; conn != nil {
		conn.Close()
		c.conns[serverIndex] = nil
	}
}
