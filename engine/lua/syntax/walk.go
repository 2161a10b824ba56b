package syntax

import (
	"iter"
	"slices"
)

// Walk iterates in source order over root and every statement (as a Stmt, then its Node) and expression below it.
// It skips the children of a node for which skip returns true. The stack is explicit, because depth is unbounded.
func Walk(root any, skip func(node any) bool) iter.Seq[any] {
	return func(yield func(any) bool) {
		for stack := []any{root}; len(stack) > 0; {
			node := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if node != nil && !yield(node) {
				return
			}
			if skip == nil || !skip(node) {
				children := listChildren(node)
				slices.Reverse(children)
				stack = append(stack, children...)
			}
		}
	}
}

func appendNodes[T any](nodes []any, hasMore []T) []any {
	for _, node := range hasMore {
		nodes = append(nodes, node)
	}
	return nodes
}

func listChildren(node any) []any {
	switch n := node.(type) {
	case *Function:
		return appendNodes(nil, n.Body)
	case Stmt:
		return []any{n.Node}
	case *Index:
		return []any{n.Object, n.Key}
	case *Call:
		return appendNodes([]any{n.Callee}, n.Args)
	case *Parenthesized:
		return []any{n.Inner}
	case *Unary:
		return []any{n.Operand}
	case *Binary:
		return []any{n.Left, n.Right}
	case *Concat:
		return appendNodes(nil, n.Operands)
	case *Logical:
		return appendNodes(nil, n.Operands)
	case *Table:
		return appendNodes(nil, n.Fields)
	case Field:
		return []any{n.Key, n.Value}
	case *Declare:
		return appendNodes(nil, n.Values)
	case *Assign:
		return appendNodes(appendNodes(nil, n.Targets), n.Values)
	case *Do:
		return appendNodes(nil, n.Body)
	case *If:
		return appendNodes(appendNodes(nil, n.Branches), n.Else)
	case Branch:
		return appendNodes([]any{n.Condition}, n.Body)
	case *While:
		return listChildren(Branch(*n))
	case *Repeat:
		return append(appendNodes(nil, n.Body), n.Condition)
	case *NumericFor:
		return appendNodes([]any{n.Start, n.Limit, n.Step}, n.Body)
	case *GenericFor:
		return appendNodes(appendNodes(nil, n.Values), n.Body)
	case *Return:
		return appendNodes(nil, n.Values)
	}
	return nil
}
