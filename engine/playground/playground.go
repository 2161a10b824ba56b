// Package playground handles the calls of the page, computes its views, and loads and exports saved documents.
package playground

import (
	"bytes"
	"encoding/json"
	"time"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

// MaxDataBytes is how much data the servers of one page may hold together.
const MaxDataBytes = 256 << 20

// Playground is the state behind one page.
type Playground struct {
	// MemoryCap is the size in bytes that the wasm memory cannot exceed, or 0 if the default limits fit.
	MemoryCap int64
	// FindBuiltInKey, unless nil, returns the whole file of a built-in lesson for its published text, and any other text as it is.
	FindBuiltInKey func(published string) string

	// IsPythonLoading reports whether the current call has needed the Python interpreter, which has yet to be loaded.
	// Such a call changes nothing, and the worker repeats it afterwards.
	IsPythonLoading func() bool

	// now schedules time slices and drives the consoles' clock. Its effects are recorded as actions, so a replay never reads it.
	now func() time.Time

	input    labInput
	lab      *lab.Lab
	problems lab.Errors

	run         *history.Run
	index       runIndex
	scheduler   *history.Scheduler
	trialNumber uint64
	consoles    []*console
	clock       clock
	scriptTimer scriptTimer

	replay   *replay
	playback *playback
	sample   sampleJob
	search   searchJob

	workGrading     slicedJob[protocol.WorkGrade]
	weakCheckSearch slicedJob[protocol.WeakChecks]
	class           class

	viewport  protocol.Viewport
	viewCache viewCache
	journal   journal
	notice    string
}

// labInput is every input that a run, a histogram or a verdict depends on.
type labInput struct {
	source   string
	seed     uint32
	solution bool
}

// New is a playground with an empty lab.
func New(now func() time.Time) *Playground {
	p := &Playground{now: now, IsPythonLoading: func() bool { return false }, viewport: protocol.Viewport{Entries: 60, Keys: protocol.Window{Count: 50}, Timeline: protocol.Window{Count: 60}, Follow: true}}
	if _, err := p.Open(protocol.Saved{Format: Format, Seed: sim.DefaultSeed}); err != nil {
		panic(err) // an empty lab cannot have errors
	}
	return p
}

// response is sent to the page after a call or a time slice.
type response struct {
	Result any              `json:"result,omitempty"`
	Error  string           `json:"error,omitempty"`
	Update *protocol.Update `json:"update,omitempty"`
}

type handler struct {
	call func(protocol.Calls, []byte) (any, error)
	// readOnly is set if the call changes no view.
	readOnly bool
}

func newWriteHandler[Request, Result any](method func(protocol.Calls, Request) (Result, error)) handler {
	return handler{call: func(calls protocol.Calls, encoded []byte) (any, error) {
		var request Request
		if err := json.Unmarshal(encoded, &request); err != nil {
			return nil, message.New("playground.malformedRequest", "cause", err)
		}
		return method(calls, request)
	}}
}

func newReadHandler[Request, Result any](method func(protocol.Calls, Request) (Result, error)) handler {
	return handler{call: newWriteHandler(method).call, readOnly: true}
}

var handlers = map[string]handler{
	"open": newWriteHandler(protocol.Calls.Open), "export": newWriteHandler(protocol.Calls.Export), "setViewport": newWriteHandler(protocol.Calls.SetViewport),
	"setTranslation": newReadHandler(protocol.Calls.SetTranslation), "switchLanguage": newWriteHandler(protocol.Calls.SwitchLanguage),

	"setSource": newWriteHandler(protocol.Calls.SetSource), "addBlock": newWriteHandler(protocol.Calls.AddBlock), "removeBlock": newWriteHandler(protocol.Calls.RemoveBlock),
	"setBody": newWriteHandler(protocol.Calls.SetBody), "setBlock": newWriteHandler(protocol.Calls.SetBlock), "setSetting": newWriteHandler(protocol.Calls.SetSetting),
	"useSolution": newWriteHandler(protocol.Calls.UseSolution), "setSeed": newWriteHandler(protocol.Calls.SetSeed), "convertConsoles": newReadHandler(protocol.Calls.ConvertConsoles),
	"compareLab": newReadHandler(protocol.Calls.CompareLab), "setTitle": newWriteHandler(protocol.Calls.SetTitle), "mergeLab": newReadHandler(protocol.Calls.MergeLab),

	"gradeWork": newReadHandler(protocol.Calls.GradeWork), "findWeakChecks": newReadHandler(protocol.Calls.FindWeakChecks), "uploadFile": newReadHandler(protocol.Calls.UploadFile),
	"gradeClass": newReadHandler(protocol.Calls.GradeClass), "exportGrades": newReadHandler(protocol.Calls.ExportGrades), "discardClass": newReadHandler(protocol.Calls.DiscardClass),

	"addConsole": newWriteHandler(protocol.Calls.AddConsole), "closeConsole": newWriteHandler(protocol.Calls.CloseConsole),
	"renameConsole": newWriteHandler(protocol.Calls.RenameConsole), "sendCommands": newWriteHandler(protocol.Calls.SendCommands), "evalScript": newWriteHandler(protocol.Calls.EvalScript),
	"reconnect": newWriteHandler(protocol.Calls.Reconnect), "assistInput": newReadHandler(protocol.Calls.AssistInput), "checkLua": newReadHandler(protocol.Calls.CheckLua),
	"runClock": newWriteHandler(protocol.Calls.RunClock), "advanceClock": newWriteHandler(protocol.Calls.AdvanceClock),

	"applyAction": newWriteHandler(protocol.Calls.ApplyAction),
	"setChoice":   newWriteHandler(protocol.Calls.SetChoice), "step": newWriteHandler(protocol.Calls.Step), "back": newWriteHandler(protocol.Calls.Back), "seek": newWriteHandler(protocol.Calls.Seek),
	"reset": newWriteHandler(protocol.Calls.Reset), "play": newWriteHandler(protocol.Calls.Play), "pause": newWriteHandler(protocol.Calls.Pause),
	"loadSchedule": newWriteHandler(protocol.Calls.LoadSchedule), "inspectStep": newReadHandler(protocol.Calls.InspectStep), "getTimeline": newReadHandler(protocol.Calls.GetTimeline),
	"readEntry": newReadHandler(protocol.Calls.ReadEntry), "readKey": newReadHandler(protocol.Calls.ReadKey), "getCosts": newReadHandler(protocol.Calls.GetCosts),

	"startSample": newWriteHandler(protocol.Calls.StartSample), "cancelSample": newWriteHandler(protocol.Calls.CancelSample), "openBucket": newWriteHandler(protocol.Calls.OpenBucket),
	"startSearch": newWriteHandler(protocol.Calls.StartSearch), "cancelSearch": newWriteHandler(protocol.Calls.CancelSearch),
	"openCounterexample": newWriteHandler(protocol.Calls.OpenCounterexample), "openOutcome": newWriteHandler(protocol.Calls.OpenOutcome),
	"listOutcomes": newReadHandler(protocol.Calls.ListOutcomes),
}

// Call takes a method's name, a space and its request as JSON. It returns the response as JSON.
func (p *Playground) Call(payload []byte) []byte {
	name, request, _ := bytes.Cut(payload, []byte(" "))
	h, found := handlers[string(name)]
	if !found {
		return encodeResponse(response{Error: message.Format("playground.unknownCall", "name", string(name))})
	}
	var a response
	if result, err := h.call(p, request); err != nil {
		a.Error = err.Error()
	} else {
		a.Result = result
	}
	if !h.readOnly && !p.IsPythonLoading() {
		a.Update = p.buildUpdate()
	}
	return encodeResponse(a)
}

func encodeResponse(a response) []byte {
	encoded, err := json.Marshal(a)
	if err != nil {
		return encodeResponse(response{Error: err.Error()})
	}
	return encoded
}
