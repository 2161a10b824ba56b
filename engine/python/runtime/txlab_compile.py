"""Compiles a block as a script in which `return` and `await` may also stand at the top level."""

import ast
import inspect
import types
from typing import Any

import txlab_control as control

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class _TopLevelRewriter(ast.NodeTransformer):
    """Rewrites the statements that a module allows and a function does not."""

    def __init__(self) -> None:
        self.has_await = False
        self.true_return_line = 0
        self.future_imports: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Await() | ast.AsyncFor() | ast.AsyncWith() | ast.comprehension(is_async=1):
                self.has_await = True
            case ast.Yield() | ast.YieldFrom():
                raise SyntaxError("'yield' outside function", (control.BLOCK_FILE, node.lineno, 1, ""))
            case ast.Return(value=ast.Constant(value=True)):
                self.true_return_line = self.true_return_line or node.lineno
            case ast.AnnAssign():
                node.simple = 0
            case ast.ImportFrom(module="__future__"):
                self.future_imports.append(node)
                return ast.copy_location(ast.Pass(), node)
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                return ast.increment_lineno(ast.parse(f"exec({ast.unparse(node)!r}, globals())").body[0], node.lineno - 1)
        return node if isinstance(node, _SCOPES) else self.generic_visit(node)


def compile_block(source: str, first_line: int) -> tuple[types.CodeType, int]:
    """Return the code of a function whose body is source, and whose variables are all global.

    Also return the line of a `return True` in a block that can run to its end too, or else 0.
    """
    rewriter = _TopLevelRewriter()
    statements = rewriter.visit(ast.parse("\n" * (first_line - 1) + source, control.BLOCK_FILE)).body
    # No line of the block has this number, and the compiler removes the statement if it is unreachable.
    end_line = first_line + source.count("\n") + 1
    statements.append(ast.increment_lineno(ast.parse("return True").body[0], end_line - 1))

    def compile_function(declarations: list[ast.stmt]) -> types.CodeType:
        module = ast.parse("async " * rewriter.has_await + "def main(): pass")
        function: Any = module.body[0]
        function.name, function.body = "<module>", [*declarations, *statements]
        module.body[:0] = rewriter.future_imports
        constants = compile(ast.fix_missing_locations(module), control.BLOCK_FILE, "exec", dont_inherit=True).co_consts
        return next(filter(inspect.iscode, constants))

    code = compile_function([])
    names = [*code.co_varnames, *code.co_cellvars]
    if names:
        code = compile_function([ast.Global(list(dict.fromkeys(names)))])
    return code, rewriter.true_return_line if any(line == end_line for _, _, line in code.co_lines()) else 0
