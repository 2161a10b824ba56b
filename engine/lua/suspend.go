package lua

import "iter"

// worker is a goroutine that runs one task after another, and only ever while
// its caller waits for it.
type worker struct {
	job    func()
	resume func() (Status, bool)
	quit   func()
	yield  func(Status) bool
}

// workerPool saves most tasks from creating a goroutine and growing its stack.
var workerPool = make(chan *worker, 16)

func acquireWorker() *worker {
	select {
	case w := <-workerPool:
		return w
	default:
	}
	w := &worker{}
	w.resume, w.quit = iter.Pull(func(yield func(Status) bool) {
		w.yield = yield
		for isRunning := true; isRunning; isRunning = yield(Finished) {
			w.job()
		}
	})
	return w
}

func (w *worker) release() {
	w.job = nil
	select {
	case workerPool <- w:
	default:
		w.quit()
	}
}

// Start is like Run, but returns early if the task suspends or pauses. Such a
// task holds a goroutine until it finishes or is closed.
func (t *Task) Start(f Value, args ...Value) Status {
	t.worker, t.closed = acquireWorker(), false
	t.worker.job = func() { t.results, t.err = t.Run(f, args...) }
	return t.Resume()
}

// Resume continues a task that is suspended or paused.
func (t *Task) Resume() Status {
	if t.worker == nil {
		return Finished
	}
	t.status = Finished // if the worker should panic, there is nothing to close
	if t.status, _ = t.worker.resume(); t.status == Finished {
		t.worker.release()
		t.worker = nil
	}
	return t.status
}

// Result returns the outcome of a task begun with Start, once it has finished.
func (t *Task) Result() ([]Value, error) { return t.results, t.err }

// Close kills a suspended or paused task, and does nothing to any other.
func (t *Task) Close() {
	if t.status != Finished {
		t.closed = true
		t.Resume()
	}
}

// Suspend suspends the running call of a task, for a callback that has no Call.
func (t *Task) Suspend() { t.current.Suspend() }

// Suspend makes Start or Resume return, and returns at the next Resume. Under
// Run it raises an error.
func (c *Call) Suspend() {
	if c.task.worker == nil {
		c.Errorf("attempt to wait in code that must run to its end")
	}
	c.wait(Suspended)
}

func (c *Call) wait(status Status) {
	if c.task.worker.yield(status); c.task.closed {
		c.abortTask(Killed, "killed")
	}
}
