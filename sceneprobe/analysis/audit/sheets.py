"""Draws contact sheets: PNG pages that show sampled statements beside their views, for checking labels by eye."""

from pathlib import Path

import polars as pl
from PIL import Image, ImageDraw, ImageFont, ImageOps

from sceneprobe.analysis.display.pictures import Row, picture
from sceneprobe.analysis.figures.rows import collected, rows_at, unrejected_rows
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.ladders import CAN_BE_CHECKED
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.storage import check_own, replacing_own, sole_writer
from sceneprobe.workspace import Workspace

ACROSS, DOWN = 4, 3  # the number of statements in each row and each column of a sheet
WIDTH, HEIGHT, GAP, LINE = 460, 345, 14, 24  # in pixels: a view's size, the space around it, and a line of text
INK = {True: "#0b6b2e", False: "#b3261e"}


def contact_sheets(
    exam: str,
    folder: str | Path,
    count: int = 48,
    seed: int = 0,
    boxes: bool = False,
    *,
    hide_labels: bool = False,
    workspace: Workspace | None = None,
) -> list[Path]:
    """Draws `count` statements onto sheet-NN.png, and lists them in statements.jsonl.

    With `hide_labels` a sheet shows only each statement's number, view and text, and the list is the answer key.
    """
    workspace = workspace or Workspace()
    rows = drawn_rows(Exam(exam, workspace), count, seed)
    if hide_labels:
        # Shuffle the rows, since side by side a statement and its opposite would give each other away.
        rows = rows.sort(pl.col("id").hash(seed + 1))
    rows = rows.with_row_index("number", 1)
    pages = list(rows.iter_slices(ACROSS * DOWN))
    paths = [Path(folder) / f"sheet-{number:02}.png" for number in range(1, len(pages) + 1)]
    listing = Path(folder) / "statements.jsonl"
    with sole_writer(listing, f"sheets in {folder}"):
        # Sheets left from a larger draw would no longer match the list.
        stale = {path for path in Path(folder).glob("sheet-*.png") if path.stem[6:].isdigit()} - set(paths)
        for path in (*paths, listing, *sorted(stale)):
            check_own(path, workspace.folder)
        for path, page in zip(paths, pages, strict=True):
            with replacing_own(path, workspace.folder) as draft:
                _sheet(page.to_dicts(), boxes, hide_labels).save(draft, "PNG", compress_level=2)
        with replacing_own(listing, workspace.folder) as draft:
            rows.write_ndjson(draft)
        for path in stale:
            path.unlink()
    return paths


def drawn_rows(exam: Exam, count: int, seed: int) -> pl.DataFrame:
    """A random sample of `count` rows, spread evenly over categories and hop counts, and then over true and false."""
    rows = unrejected_rows(exam).filter(pl.col("image_path").is_not_null(), CAN_BE_CHECKED)
    keyed = rows.select("row", "category", "hops", "label", "photo", random_key=pl.col("id").hash(seed))
    drawn = collected(exam, keyed).sort("random_key")
    # Statements of one category on one photograph tend to be wrong together, so a second one is drawn only if the
    # sample can't be filled otherwise. The random order that decides which is first favors the rarer hop counts.
    race = (pl.col("random_key") / 2.0**64 * pl.len().over("category", "hops") ** 2).alias("race")
    drawn = drawn.with_columns(race).sort("race")
    repeat = pl.int_range(pl.len()).over("category", "photo")
    drawn = drawn.filter(repeat <= repeat.sort().head(count).max()).sort("random_key")
    if drawn.is_empty():
        raise SceneprobeError(f'The exam "{exam.name}" has no images to draw. Import its data with --images DIR.')
    for cell in (["category", "hops", "label"], ["category", "hops"]):
        turn = pl.int_range(pl.len()).over(cell)
        drawn = drawn.filter(turn < count).sort(turn, pl.struct(cell).hash(seed))
    return rows_at(exam, drawn.head(count).sort("category", "hops", "random_key")["row"].to_numpy())


def _sheet(rows: list[Row], boxes: bool, hide_labels: bool) -> Image.Image:
    """Draws one sheet: a grid of views, each with its statement and, unless `hide_labels`, its label."""
    large, small = ImageFont.load_default(20), ImageFont.load_default(15)
    texts = [_wrapped(row["text"], large) for row in rows]
    height = HEIGHT + LINE * (2 + max(map(len, texts))) + 2 * GAP
    sheet = Image.new("RGB", (ACROSS * (WIDTH + GAP) + GAP, -(-len(rows) // ACROSS) * height + GAP), "white")
    pen = ImageDraw.Draw(sheet)
    for place, (row, lines) in enumerate(zip(rows, texts, strict=True)):
        x, y = GAP + place % ACROSS * (WIDTH + GAP), GAP + place // ACROSS * height
        try:
            sheet.paste(ImageOps.pad(picture(row, boxes), (WIDTH, HEIGHT), color="#eeeeee"), (x, y))
        except UnreadableImage as error:
            pen.multiline_text((x, y + GAP), "\n".join(_wrapped(str(error), small)), INK[False], small)
        y += HEIGHT + 4
        if hide_labels:
            pen.text((x, y + LINE // 2), f"{row['number']}.", "black", large, stroke_width=0.5)
        else:
            verdict = f"{row['number']}. {'TRUE' if row['label'] else 'FALSE'}"
            pen.text((x, y), verdict, INK[row["label"]], large, stroke_width=0.5)
            pen.text((x + WIDTH, y + 4), f"{row['id']}  {row['image']}"[:44], "#555555", small, anchor="ra")
            pen.text((x, y + LINE), _facts(row), "#555555", small)
        for number, line in enumerate(lines):
            pen.text((x, y + LINE * (2 + number) - 4), line, "black", large)
    return sheet


def _facts(row: Row) -> str:
    view = row["view"] or {}
    hops = f"{row['hops']} hop{'s' * (row['hops'] != 1)}"
    steps = {"edits": "repainted", "crop": "cropped", "mirror": "mirrored"}
    if row.get("ladder"):
        return ", ".join(filter(None, (row["category"], f"{row['ladder']} {row['level']}", row["witness"])))
    facts = (row["category"], hops, row["witness"], *(word for step, word in steps.items() if view.get(step)))
    return ", ".join(fact for fact in facts if fact)


def _wrapped(text: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and font.getlength(f"{lines[-1]} {word}") > WIDTH:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines
