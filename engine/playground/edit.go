package playground

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/python"
	"txlab/engine/redislua"
	"txlab/engine/sim"
)

// compiledLab is a parsed lab and its model. One with errors gets the model of an empty lab, so that consoles still work.
type compiledLab struct {
	input    labInput
	lab      *lab.Lab
	problems lab.Errors
	model    *sim.Model
}

// compileLab fails only for a source that cannot be decoded or is too large.
func (p *Playground) compileLab(s labInput) (compiledLab, error) {
	parsed, err := lab.Parse([]byte(s.source))
	if problems, ok := errors.AsType[lab.Errors](err); ok && parsed.Source == "" {
		return compiledLab{}, errors.New(problems[0].Message)
	}
	s.source, s.solution = parsed.Source, s.solution && len(parsed.BlocksOfKind(lab.Solution)) > 0
	if parsed.Settings.Seed != lab.DefaultSettings.Seed {
		s.seed = uint32(parsed.Settings.Seed)
	}
	b := compiledLab{input: s, lab: parsed}
	options := sim.Options{Seed: uint64(s.seed), MaxMemory: cmp.Or(p.MemoryCap/8, MaxDataBytes)}
	if err == nil {
		if b.model, err = sim.Compile(s.selectRunnable(parsed), options); err == nil {
			return b, nil
		}
	}
	if p.IsPythonLoading() {
		return compiledLab{}, err
	}
	if !errors.As(err, &b.problems) {
		b.problems = lab.Errors{{Line: 1, Message: err.Error()}}
	}
	// Work that was saved before a typo became an error keeps its steps.
	if runnable := s.selectRunnable(parsed).WithoutChecks(); runnable != nil {
		if b.model, err = sim.Compile(runnable, options); err == nil {
			return b, nil
		} else if p.IsPythonLoading() {
			return compiledLab{}, err
		}
	}
	b.model, err = sim.Compile(&lab.Lab{Settings: lab.DefaultSettings}, options)
	return b, err
}

func (s labInput) selectRunnable(parsed *lab.Lab) *lab.Lab {
	if s.solution {
		return parsed.WithSolutions()
	}
	return parsed
}

// installLab starts a new run of the compiled lab.
func (p *Playground) installLab(b compiledLab) {
	previousRun := p.run
	p.input, p.lab, p.problems, p.trialNumber = b.input, b.lab, b.problems, 0
	p.stopSample()
	p.stopSearch()
	p.replaceRun(history.NewRun(b.model))
	if previousRun != nil {
		previousRun.Model().Close()
	}
	p.viewCache.hasLab = false
	for i, c := range p.consoles {
		c.Server = min(c.Server, b.model.Lab.Settings.NodeCount())
		if validateConsole(c.Console, p.consoles[:i], b.model) != nil {
			c.Label = p.findUnusedLabel()
		}
	}
}

func (p *Playground) changeInput(s labInput) (protocol.None, error) {
	if s == p.input {
		return protocol.None{}, nil
	}
	b, err := p.compileLab(s)
	// What remains of a solution that has lost a block is not the solution.
	if err == nil && b.input.solution && len(b.lab.BlocksOfKind(lab.Solution)) < len(p.lab.BlocksOfKind(lab.Solution)) {
		b.model.Close()
		s.solution = false
		b, err = p.compileLab(s)
	}
	if err == nil {
		p.installLab(b)
	}
	return protocol.None{}, err
}

// applyEdit installs the source that one of lab's edit methods returned.
func (p *Playground) applyEdit(source string, err error) (protocol.None, error) {
	if err != nil {
		return protocol.None{}, err
	}
	seed := p.input.seed
	if int64(seed) == p.lab.Settings.Seed { // it came from the file, and the edit may have removed it
		seed = uint32(lab.DefaultSettings.Seed)
	}
	return p.changeInput(labInput{source, seed, p.input.solution})
}

// SetSource implements protocol.Calls.
func (p *Playground) SetSource(source protocol.Text) (protocol.None, error) {
	return p.applyEdit(source.Text, nil)
}

// UseSolution implements protocol.Calls.
func (p *Playground) UseSolution(request protocol.Toggle) (protocol.None, error) {
	return p.changeInput(labInput{p.input.source, p.input.seed, request.On})
}

// SwitchLanguage implements protocol.Calls. It does not switch to Python where that cannot be loaded.
func (p *Playground) SwitchLanguage(request protocol.SwitchLanguageRequest) (protocol.None, error) {
	var err error
	if request.Language == protocol.Python {
		err = python.LoadInterpreter()
	}
	return p.applyEdit(p.lab.SwitchLanguage(lab.Language(request.Language)), err)
}

// SetSeed implements protocol.Calls.
func (p *Playground) SetSeed(request protocol.SeedRequest) (protocol.None, error) {
	source := p.input.source
	if source != "" {
		var err error
		if source, err = p.lab.SetSetting("seed", fmt.Sprint(request.Seed)); err != nil {
			return protocol.None{}, err
		}
	}
	return p.changeInput(labInput{source, request.Seed, p.input.solution})
}

// SetTitle implements protocol.Calls.
func (p *Playground) SetTitle(title protocol.Text) (protocol.None, error) {
	return p.applyEdit(p.lab.SetTitle(title.Text))
}

// RemoveBlock implements protocol.Calls.
func (p *Playground) RemoveBlock(ref protocol.BlockRef) (protocol.None, error) {
	return p.applyEdit(p.lab.RemoveBlock(ref.Block))
}

// SetBody implements protocol.Calls.
func (p *Playground) SetBody(request protocol.SetBodyRequest) (protocol.None, error) {
	return p.applyEdit(p.lab.SetBody(request.Block, request.Body))
}

// SetBlock implements protocol.Calls.
func (p *Playground) SetBlock(request protocol.SetBlockRequest) (protocol.None, error) {
	if request.Block < 0 || request.Block >= len(p.lab.Blocks) {
		return protocol.None{}, message.New("edit.unknownBlock", "number", request.Block+1)
	}
	block := p.lab.Blocks[request.Block]
	oldName := block.Name
	if i := p.lab.FindBlock(lab.Alternative, block.Name); block.Kind == lab.Client && i >= 0 && request.Language != nil && lab.Language(*request.Language) == p.lab.Blocks[i].Language {
		return p.SwitchLanguage(protocol.SwitchLanguageRequest{Language: *request.Language})
	}
	assignIfPresent(&block.Language, (*lab.Language)(request.Language))
	assignIfPresent(&block.Name, request.Name)
	assignIfPresent(&block.Copies, request.Copies)
	assignIfPresent(&block.Locked, request.Locked)
	assignIfPresent(&block.Reliable, request.Reliable)
	assignIfPresent(&block.Connection, request.Connection)
	assignIfPresent(&block.Points, request.Points)
	source, err := p.lab.SetInfo(request.Block, block)
	if err == nil && block.IsProgram() && block.Name != oldName {
		renamed, _ := lab.Parse([]byte(source)) // its errors are shown once it is installed
		source, err = renamed.RenameReferences(block.Kind, oldName, block.Name)
	}
	return p.applyEdit(source, err)
}

func assignIfPresent[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// SetSetting implements protocol.Calls.
func (p *Playground) SetSetting(request protocol.SetSettingRequest) (protocol.None, error) {
	return p.applyEdit(p.lab.SetSetting(request.Name, cmp.Or(request.Value, strconv.FormatInt(lab.Unlimited, 10))))
}

type blockType struct {
	language lab.Language
	kind     lab.Kind
}

// starterBodies are bodies that run as they are, and show what belongs in their kind of block.
var starterBodies = map[blockType]string{
	{lab.Redis, lab.Setup}:   "SET counter 0",
	{lab.Lua, lab.Setup}:     `r:set("counter", 0)`,
	{lab.Redis, lab.Client}:  "INCR counter",
	{lab.Lua, lab.Client}:    "local n = tonumber(r:get(\"counter\")) or 0\nr:set(\"counter\", n + 1)",
	{lab.Python, lab.Client}: "import redis\n\nr = redis.Redis(decode_responses=True)\nn = int(r.get(\"counter\") or 0)\nr.set(\"counter\", n + 1)",
	{lab.Lua, lab.Script}:    `return redis.call("INCR", KEYS[1])`,
	{lab.Lua, lab.Check}:     `assert(r:exists("counter") == 1, "there is no counter")`,
	{lab.Lua, lab.Always}:    `assert((tonumber(r:get("counter")) or 0) >= 0, "the counter is negative")`,
	{lab.Text, lab.Rule}:     "forbid KEYS",
	{lab.Text, lab.Variant}:  "```redis setup\nSET counter 7\n```",
}

// AddBlock implements protocol.Calls.
func (p *Playground) AddBlock(request protocol.AddBlockRequest) (protocol.BlockRef, error) {
	b := lab.Block{Language: lab.Language(request.Language), Kind: lab.Kind(request.Kind), Name: request.Name, Points: 1}
	b.Body = cmp.Or(request.Body, starterBodies[blockType{b.Language, b.Kind}])
	if b.Name == "" && (b.IsProgram() || b.IsCheck() || b.Kind == lab.Variant) {
		b.Name = string(b.Kind)
		for n := 2; slices.ContainsFunc(p.lab.Blocks, func(other lab.Block) bool { return other.Name == b.Name }); n++ {
			b.Name = string(b.Kind) + strconv.Itoa(n)
		}
	}
	if _, err := p.applyEdit(p.lab.AddBlock(b)); err != nil {
		return protocol.BlockRef{}, err
	}
	index := len(p.lab.Blocks) - 1
	for index > 0 && (p.lab.Blocks[index].Kind != b.Kind || p.lab.Blocks[index].Name != b.Name) {
		index--
	}
	return protocol.BlockRef{Block: index}, nil
}

// CheckLua implements protocol.Calls.
func (p *Playground) CheckLua(script protocol.Text) (protocol.Problems, error) {
	_, body, err := redislua.SplitScript(script.Text)
	if isLibrary(script.Text) {
		_, body, err = redislua.SplitLibrary(script.Text)
	}
	if err != nil {
		return protocol.Problems{Problems: []protocol.Problem{{Line: 1, Message: formatLine(err.Error())}}}, nil
	}
	_, err = lua.Compile(body, "user_script", 1)
	if syntax, ok := errors.AsType[*lua.SyntaxError](err); ok {
		return protocol.Problems{Problems: []protocol.Problem{{Line: syntax.Line, Message: formatParagraph(lab.ExplainSyntaxError(syntax.Message).Error())}}}, nil
	}
	return protocol.Problems{}, err
}

func isLibrary(script string) bool {
	firstLine, _, _ := strings.Cut(script, "\n")
	return strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, " name=")
}
