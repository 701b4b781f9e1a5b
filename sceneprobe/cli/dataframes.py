"""Prints the pandas DataFrames that the Python API returns, as tables or as JSON."""

from typing import Any

import click


def print_dataframes(tables: dict[str, Any], as_json: bool = False, digits: int = 1) -> None:
    """Prints each DataFrame under its title. As JSON, a single one is a list of rows, and several are keyed by
    title.
    """
    import pandas as pd

    from sceneprobe.analysis.display import formats
    from sceneprobe.analysis.display.tables import NO_DATA, Table

    if as_json:
        click.echo(formats.to_json(next(iter(tables.values())) if len(tables) == 1 else tables))
        return

    def cell(value: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return NO_DATA
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    for title, table in tables.items():
        rows = [[cell(value) for value in row] for row in table.itertuples(index=False)]
        numbers = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
        # A table that ends in text reads best with every column to the left, and in one piece.
        text_columns = numbers.index(True) if numbers[-1] else len(numbers)
        formats.print_tables([Table(title, list(table.columns), rows, text_columns=text_columns)])
