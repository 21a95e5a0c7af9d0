"""The `strikeoff` command: finds subcommands and turns bad input into one line."""

import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from strikeoff_edge.errors import InputError
from strikeoff_host import commands


class Commands(click.Group):
    """Each public module of `commands` is the subcommand of that name, loaded only when asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(found.name for found in pkgutil.iter_modules(commands.__path__) if not found.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except UnicodeEncodeError as error:
            raise click.ClickException(
                f"some text is not valid {error.encoding}; check the terminal's encoding"
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=Commands)
@click.version_option(package_name="strikeoff")
def main() -> None:
    """Print inspection for rotary screen ranges: which screen, what is wrong and what to do."""
    # Our matrices are tiny, and idle BLAS threads spin on the cores that decoding and inspection need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
