// Package sim is the state of a race (clients, servers, connections, disks and a clock) and the table of actions that change it.
package sim

import (
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/meter"
	"txlab/engine/python"
	"txlab/engine/server"
)

const (
	// Epoch is the Unix time, in milliseconds, at which every race starts.
	Epoch = 1_800_000_000_000
	// DefaultSeed is the seed of a race or a search for which none is given.
	DefaultSeed = 1
)

// Options are the inputs of a race besides its lab.
type Options struct {
	Seed uint64
	// MaxMemory is the data limit of all the servers together, or 0 for the default.
	MaxMemory int64
	// Programs run in place of the bodies of the client blocks with these names.
	Programs map[string]client.Program
}

// Model is a compiled lab. It also caches what its clients do, so a model and its states belong to one goroutine at a time.
type Model struct {
	Lab     *lab.Lab
	Clients []Client
	// PythonPrograms are those of the clients that are Python blocks.
	PythonPrograms []*python.Program
	// Checks are the lab's own, then any Serializable, NoErrors and Finishes.
	Checks []Check
	Meter  *meter.Meter
	Cache  *client.Cache
	// Dependencies is everything that has been depended on, as far as State.DrainDependencies has been called.
	Dependencies server.Dependency
	// Refusal is the first State.Refusal of any state.
	Refusal string
	// GuessesDiskVersion is for a search, which sets it. See disk_guess.go.
	GuessesDiskVersion bool
	// Sampled is the choices of which only some values have been tried.
	Sampled Sampling
	// WrittenBytes is the data that joined states hold apart from their snapshots. A search resets it.
	WrittenBytes int64
	// SerialOutcomes is where the Serializable check caches what it compares with.
	SerialOutcomes any

	seed          uint64
	clientByLabel map[string]int
	// The shared connections are numbered first.
	connectionCount, sharedConnectionCount int
	// handleCount is how many of a server's handles the programs' connections can take.
	handleCount int
	// kinds are those of a race that the settings allow.
	kinds []Kind
	// initialServers and initialLinks are as setup left them.
	initialServers []*server.Server
	initialLinks   []link
	setupRefusal   string
}

// Client is one copy of a client block.
type Client struct {
	client.Definition
	Block *lab.Block
	// Its connections to each server are numbered from connection on.
	connection, connectionCount int
	// clauses are those of the rules that apply to it, and forbiddenFlags the bits that it must not set.
	clauses        []Clause
	forbiddenFlags uint64
}

// SharesConnection reports whether other clients use its connection, so that any of its actions can affect them.
func (c *Client) SharesConnection() bool { return c.Block.Connection != "" }

// IsSymmetric reports whether the client has copies from which only its random numbers could tell it apart.
func (c *Client) IsSymmetric() bool {
	return c.Block.Copies > 1 && !c.SharesConnection() && !c.Program.MayReadIdentity()
}

// CheckKind says when a check is evaluated.
type CheckKind uint8

// The kinds of check. Every lab has one NoErrors and one Finishes, and may ask for Serializable. Those have no block.
const (
	Invariant CheckKind = iota
	Postcondition
	NoErrors
	Finishes
	Rule
	Serializable
)

// Check is a property of a race.
type Check struct {
	Name    string
	Kind    CheckKind
	Block   *lab.Block
	Program *client.LuaProgram
	// ReadsResults says that the check can see how the clients have ended.
	ReadsResults bool
	// Clauses are those of a Rule, and Clients the indexes of the clients to which it applies.
	Clauses []Clause
	Clients []int
}

// Compile runs a lab's setup. Its error is of type lab.Errors or python.InterpreterError. The model needs Close.
func Compile(l *lab.Lab, options Options) (*Model, error) {
	m := &Model{Lab: l, Meter: &meter.Meter{}, seed: options.Seed, clientByLabel: map[string]int{}}
	library := client.NewLibrary(l)
	for i := range l.Blocks {
		if block := &l.Blocks[i]; block.Kind == lab.Client && options.Programs[block.Name] != nil {
			m.addClients(block, options.Programs[block.Name])
		} else if err := m.addBlock(library, block); err != nil {
			return nil, err
		}
	}
	if l.Settings.Serializable {
		m.Checks = append(m.Checks, Check{Name: lab.Serializable, Kind: Serializable})
	}
	m.Checks = append(m.Checks, Check{Name: lab.NoErrors, Kind: NoErrors}, Check{Name: lab.Finishes, Kind: Finishes})
	m.numberConnections()
	m.bindRules()
	m.selectKinds()
	if err := m.runSetup(library, options); err != nil {
		return nil, err
	}
	symmetric := make([]bool, len(m.Clients))
	for i, c := range m.Clients {
		symmetric[i] = c.IsSymmetric() && !c.Program.MayDrawRandom()
	}
	m.createCache(client.CacheOptions{Interactive: true, Symmetric: symmetric})
	return m, nil
}

func (m *Model) addBlock(library *client.Library, block *lab.Block) error {
	if block.Kind != lab.Client && !block.IsCheck() {
		return nil
	}
	if block.Kind == lab.Rule {
		m.Checks = append(m.Checks, Check{Name: block.Name, Kind: Rule, Block: block})
		return nil
	}
	if block.Language == lab.Redis {
		m.addClients(block, client.CommandList(block.Commands))
		return nil
	}
	if block.Language == lab.Python {
		program, err := python.Compile(m.Lab, block)
		if err == nil {
			m.PythonPrograms = append(m.PythonPrograms, program)
			m.addClients(block, program)
		}
		return err
	}
	program, err := library.Compile(block)
	if err != nil {
		return err
	}
	if block.Kind == lab.Client {
		m.addClients(block, program)
		return nil
	}
	check := Check{Name: block.Name, Block: block, Program: program, ReadsResults: program.MayReadGlobal("results", "crashed")}
	if block.Kind == lab.Check {
		check.Kind = Postcondition
	}
	m.Checks = append(m.Checks, check)
	return nil
}

func (m *Model) addClients(block *lab.Block, program client.Program) {
	for i, label := range block.Labels() {
		m.clientByLabel[label] = len(m.Clients)
		environment := client.Environment{Label: label, Copy: i + 1, CopyNumber: block.CopyNumber(i), Seed: m.deriveSeed("client:" + label)}
		m.Clients = append(m.Clients, Client{Definition: client.Definition{Program: program, Environment: environment}, Block: block})
	}
}

func (m *Model) numberConnections() {
	var shared []string
	for _, c := range m.Clients {
		if c.SharesConnection() && !slices.Contains(shared, c.Block.Connection) {
			shared = append(shared, c.Block.Connection)
		}
	}
	m.connectionCount, m.sharedConnectionCount = len(shared), len(shared)
	for i := range m.Clients {
		c := &m.Clients[i]
		c.connectionCount = 1
		if c.connection = slices.Index(shared, c.Block.Connection); c.connection < 0 {
			if multiplexer, ok := c.Program.(client.Multiplexer); ok {
				c.connectionCount = multiplexer.MaxConnections()
			}
			c.connection = m.connectionCount
			m.connectionCount += c.connectionCount
		}
	}
	if m.handleCount = m.connectionCount; m.Lab.Settings.Budgets[lab.Failovers] > 0 {
		m.handleCount *= 2
	}
}

// deriveSeed gives each client and server a generator of its own.
func (m *Model) deriveSeed(name string) uint64 { return xxh3.HashStringSeed(name, m.seed) }

// InlineEnvironment is the environment of a setup or a check.
func (m *Model) InlineEnvironment(name string) client.Environment {
	return client.Environment{Seed: m.deriveSeed(name), Meter: m.Meter}
}

func (m *Model) createCache(options client.CacheOptions) {
	definitions := make([]client.Definition, len(m.Clients))
	for i, c := range m.Clients {
		definitions[i] = c.Definition
	}
	m.Cache = client.NewCache(definitions, options, m.Meter)
}

// CloneForSearch is a model for running very many schedules, with a meter and a cache of its own. It needs Close.
func (m *Model) CloneForSearch(options client.CacheOptions) *Model {
	clone := *m
	clone.Meter, clone.SerialOutcomes = &meter.Meter{}, nil
	clone.createCache(options)
	return &clone
}

// Close frees the model's live client executions.
func (m *Model) Close() { m.Cache.Close() }

// GetPythonFailure is why some Python block cannot be run further, or nil.
func (m *Model) GetPythonFailure() error {
	for _, program := range m.PythonPrograms {
		if err := program.GetFailure(); err != nil {
			return err
		}
	}
	return nil
}

// FinishesIndex is the index of the Finishes check, which is the last.
func (m *Model) FinishesIndex() int { return len(m.Checks) - 1 }

// InitialState is the state after setup, with every client run up to its first operation.
func (m *Model) InitialState() *State { return m.createState(false) }

// InitialStateForSearch is InitialState, but a client that draws a random number at its start waits for a Choose.
func (m *Model) InitialStateForSearch() *State { return m.createState(true) }

func (m *Model) createState(deferDraws bool) *State {
	s := &State{
		model: m, now: Epoch, budgets: m.Lab.Settings.Budgets, refusal: m.setupRefusal, links: m.initialLinks,
		programs: make([]program, len(m.Clients)), conns: make([]clientConn, m.connectionCount*len(m.initialServers)),
	}
	for _, initial := range m.initialServers {
		s.servers = append(s.servers, initial.Clone())
	}
	s.bindServers()
	s.initializeDisks()
	for i := range s.programs {
		first := m.Cache.StartState(i, Epoch)
		s.programs[i] = program{state: first, status: Choosing, idle: true, unstarted: true}
		if first.Kind != client.OpDraw || !deferDraws {
			s.startClient(i)
		}
		s.programs[i].canRedraw = first.Kind == client.OpDraw
	}
	return s
}
