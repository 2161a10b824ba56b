package sim

import (
	"cmp"
	"strconv"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// setupConn is the connection that setup uses on each server.
const setupConn server.ConnID = 0

// maxSetupCost bounds the scripts that setup runs, since nothing can interrupt it.
const maxSetupCost = 50_000_000

var persistenceModes = map[lab.Persistence]server.Persistence{
	lab.PersistAlways: server.PersistAlways, lab.PersistEverySec: server.PersistEverySecond, lab.PersistNone: server.PersistNone,
}

func (m *Model) runSetup(library *client.Library, options Options) error {
	settings := m.Lab.Settings
	// Where only consoles run, the servers keep Redis's default configuration.
	var persistence server.Persistence
	if len(m.Clients) > 0 || settings.Budgets[lab.Restarts] > 0 {
		persistence = persistenceModes[settings.Persistence]
	}
	// Setup's state has only the servers and their links.
	state := &State{model: m, now: Epoch}
	for i := range settings.NodeCount() {
		serverOptions := server.Options{
			Seed: m.deriveSeed("server:" + strconv.Itoa(i)), Now: Epoch, ScriptBudget: client.MaxInstructions, Persistence: persistence,
			MaxMemory: cmp.Or(options.MaxMemory, server.DefaultMaxMemory) / int64(settings.NodeCount()),
			Cluster:   settings.Cluster, RequiresReplicas: len(m.Clients) > 0, CanRestart: settings.Budgets[lab.Restarts] > 0,
		}
		if settings.Budgets[lab.Evictions] > 0 {
			serverOptions.EvictionPolicy = settings.EvictionPolicy
		}
		if state.servers = append(state.servers, server.New(serverOptions)); i >= settings.Servers {
			state.servers[i].BecomeReplica()
		}
		if m.IsReplicated(i) {
			state.servers[i].SetReplication(replication{state, i})
		}
	}
	state.initializeLinks()
	m.initialServers = state.servers
	for _, block := range m.Lab.BlocksOfKind(lab.Setup) {
		err := state.runSetupBlock(library, &block)
		if m.Meter.Cost > maxSetupCost {
			return newSetupError(block.Line, message.Format("sim.setupTooLong", "count", maxSetupCost*meter.InstructionsPerUnit))
		}
		if err != nil {
			return err
		}
		for _, s := range m.initialServers {
			s.Close(setupConn)
			s.DrainDeliveries()
			s.SaveConfig()
			s.DrainScriptAllocations()
			m.setupRefusal = cmp.Or(m.setupRefusal, s.DrainRefusal())
			m.Meter.Dependencies |= s.DrainDependencies()
		}
	}
	for _, srv := range m.initialServers {
		m.setupRefusal = cmp.Or(m.setupRefusal, m.checkEvictionBudget(srv))
	}
	m.initialLinks = state.links
	// Setup always runs at the same time, and alone.
	m.Dependencies, m.Meter.Dependencies = m.Meter.Dependencies&^(server.Clock|server.OtherConnections), 0
	m.Refusal = m.setupRefusal
	return nil
}

func newSetupError(line int, text string) error {
	return lab.Errors{{Line: line, Message: message.Format("sim.setupFailed", "error", text)}}
}

func (s *State) runSetupBlock(library *client.Library, block *lab.Block) error {
	for _, command := range block.Commands {
		if in := s.executeInSetup(0, command.Args); in.IsFailure() {
			return newSetupError(command.Line, in.Reply.Str)
		}
	}
	if block.Language != lab.Lua {
		return nil
	}
	program, err := library.Compile(block)
	if err != nil {
		return err
	}
	if _, raised := program.RunInline(s.model.InlineEnvironment("setup"), Epoch, nil, s.executeInSetup); raised != nil {
		return newSetupError(cmp.Or(raised.Line, block.Line), client.DescribeError(raised))
	}
	return nil
}

// executeInSetup replicates each command at once.
func (s *State) executeInSetup(serverIndex int, args []string) client.Input {
	m, srv := s.model, s.servers[serverIndex]
	if m.Meter.Cost > maxSetupCost {
		return client.Input{ConnectionLost: true}
	}
	if !srv.IsOpen(setupConn) {
		if err := srv.Open(setupConn); err != nil {
			return client.Input{Reply: resp.Error(err.Error())}
		}
	}
	reply, status := srv.Do(setupConn, args)
	m.Meter.Cost += srv.DrainInstructions() / meter.InstructionsPerUnit
	if status == server.Pending {
		reply = resp.Error("ERR " + message.Format("sim.setupBlocks"))
	}
	s.applyRoleChanges()
	for node := 0; node < len(s.links); node++ {
		if s.listLinkConditions(node)&isLagging != 0 {
			s.replicate(&Action{Server: node})
			node = -1
		}
	}
	return client.NewReplyInput(reply, srv.Protocol(setupConn))
}
