package client

import (
	"fmt"
	"slices"

	"txlab/engine/lua"
	"txlab/engine/message"
)

// GrowthThreshold is how many distinct values make a variable look unbounded.
const GrowthThreshold = 10

// FindGrowingVariables replays the longest path that a Lua client has taken under MergeStates, and names what kept taking
// new values along it. blockName is how the result refers to the client.
func (c *Cache) FindGrowingVariables(client int, blockName string) (names []string) {
	const maxPathLength = 500
	tree := c.trees[client]
	if _, isLua := tree.program.(*LuaProgram); !isLua || tree.index != client {
		return nil
	}
	var path []*State
	for state := tree.deepest; state != nil && len(path) < maxPathLength; state = state.Parent() {
		path = append(path, state)
	}
	values := map[string]map[string]bool{}
	recordValue := func(name, value string) {
		if values[name] == nil {
			values[name] = map[string]bool{}
		}
		if values[name][value] = true; len(values[name]) == GrowthThreshold && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, state := range slices.Backward(path) {
		task := c.restoreExecution(state).Execution.(*luaExecution).task
		for _, variable := range slices.Concat[[]lua.Variable](snapshotLocals(task.Locals()), task.Globals()) {
			recordValue(message.Format("client.growingVariable", "name", variable.Name, "client", blockName), formatPreview(variable.Value, 2))
		}
		if task.UsedRandom() {
			recordValue(message.Format("client.growingGenerator", "client", blockName), fmt.Sprint(*task.RandomState()))
		}
	}
	return names
}
