from importlib.util import find_spec

import click

from tndpq.errors import missing_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some clients always add it.
def command() -> int:
    """Serve an editor, by the Language Server Protocol on standard input and output."""
    if find_spec("pygls") is None:
        raise missing_extra("editor", "the language server")
    from tndpq.lsp.server import serve

    return serve()
