import typer

fit = typer.Typer()
