"""Each way in which a page shows something other than its bare text, in each format that has it."""

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font, PatternFill
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches

from deskhand.rag.guides import guides_in
from deskhand.rag.index.sections import sections
from deskhand.rag.ingest.documents.convert import convert
from tests.rag.documents.samples import PICTURE, blocks, docx, macro, pdf, saved, workbook, written

FORM = "https://hr.abc.example/form"


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(runs)}</w:p>"


def styled_word(before, marked, after, look):
    """The look comes from a style that another is based on."""
    styles = (
        f'<w:style w:type="character" w:styleId="A"><w:rPr>{look}</w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="B"><w:basedOn w:val="A"/></w:style>'
    )
    return docx(paragraph(run(before), run(marked, '<w:rStyle w:val="B"/>'), run(after)), styles)


def rich_sheet(before, marked, after, **look):
    return saved(workbook([[CellRichText(before, TextBlock(InlineFont(**look), marked), after)]]))


def slide_with(*boxes):
    """Each box is its text, and its left, top and width in inches."""
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for text, *place in boxes:
        shapes.add_textbox(*map(Inches, place), Inches(0.8)).text_frame.text = text
    return deck, shapes


def slide_runs(before, marked, after, address=None, **look):
    deck, shapes = slide_with((before, 1, 1, 6))
    line = shapes[0].text_frame.paragraphs[0]
    middle, last = line.add_run(), line.add_run()
    middle.text, last.text, middle.hyperlink.address = marked, after, address
    middle.font._rPr.attrib.update(look)
    return saved(deck)


def typed(text, x=72, y=700):
    """Each letter is 6 points wide."""
    return written(text, x, y, font="Code")


def rule(left, right, y):
    return f"{left} {y} m {right} {y} l S\n"


def annotated(content, *annotations):
    listed = "".join(f"<</Type/Annot{each}>>" for each in annotations)
    return pdf(content, page=f"/Annots[{listed}]", catalog="/AcroForm<</Fields[]>>")


def linked_sheet():
    book = workbook([["Use the form"]])
    book.active["A1"].hyperlink = FORM
    return saved(book)


def one_of(cases):
    return pytest.mark.parametrize("name", cases)


PRICE = ("Pay $", "18", "24 a day.")
STRUCK = {
    "a.md": "Pay $~~18~~24 a day.",
    "a.html": "<style>i{text-decoration:line-through}</style>Pay $<i>18</i>24 a day.",
    "a.xml": '<p>Pay $<span style="text-decoration: line-through;">18</span>24 a day.</p>',
    "double.docx": styled_word(*PRICE, "<w:dstrike/>"),
    "a.xlsx": rich_sheet(*PRICE, strike=True),
    "a.pptx": slide_runs(*PRICE, strike="sngStrike"),
    "line.pdf": pdf(typed("".join(PRICE)) + rule(102, 114, 703) + rule(114, 160, 698)),
    "bar.pdf": pdf(typed("".join(PRICE)) + "102 702.5 12 0.6 re f"),
    "marked.pdf": annotated(typed("".join(PRICE)), "/Subtype/StrikeOut/Rect[102 698 114 708]"),
    "turned.pdf": pdf(
        f"0 1 -1 0 800 0 cm {typed(''.join(PRICE))}{rule(102, 114, 703)}", page="/Rotate 90"
    ),
}


@one_of(STRUCK)
def test_struck_out_text_is_left_out(name):
    assert blocks(name, STRUCK[name]) == ["Pay $24 a day."]


NOTE = ("Ask us.", " Code 5512", "")
SECRET = typed("Code 5512", y=650)
HIDDEN = {
    "class.html": "<style>div .x{display:none}.x{color:red}</style>"
    "<div><p class=x>5512</div>Ask us.",
    "screen.html": "<style>@media screen{b{display:none}}@media print{p{display:none}}</style>"
    "<p>Ask us.<b>5512</b>",
    "variable.html": "<style>:root{--a:none}b{display:var(--a)}</style>Ask us.<b>5512</b>",
    "undone.html": "<style>p{display:none}#a{display:block}</style><p id=a>Ask us.<p>5512",
    "away.html": '<p style="position:absolute;left:-9999px">5512</p>Ask us.',
    "white.xml": '<p>Ask us.<span style="color: rgb(255,255,255);">5512</span></p>',
    "blacked.html": 'Ask us.<span style="background:black">5512</span>',
    "macro.xml": "<p>Ask us.</p>" + macro("for-some", "<p>5512</p>", {"groups": "hr"}),
    "blacked.docx": styled_word(*NOTE, '<w:highlight w:val="black"/>'),
    "style.docx": styled_word(*NOTE, "<w:vanish/>"),
    "white.docx": styled_word(*NOTE, '<w:color w:val="FFFFFF"/>'),
    "white.xlsx": rich_sheet("Ask", " 5512", " us.", color="FFFFFFFF"),
    "aside.pptx": saved(slide_with(("Ask us.", 1, 1, 3), ("5512", -5, 1, 3))[0]),
    "white.pdf": pdf(f"{typed('Ask us.')} 1 g {SECRET}"),
    "inkless.pdf": pdf(f"{typed('Ask us.')} 3 Tr {SECRET}"),
    "covered.pdf": pdf(f"{typed('Ask us.')}{SECRET} 71 647 57 12 re f"),
    "away.pdf": pdf(typed("Ask us.") + typed("5512", x=700, y=300)),
}


@one_of(HIDDEN)
def test_hidden_text_is_left_out(name):
    assert blocks(name, HIDDEN[name]) == ["Ask us."]


START, END = "[deskhand:ignore]", "[deskhand:end]"
WHITE = '<w:color w:val="FFFFFF"/>'
MARKED_IN_WHITE = {
    "a.md": f'Ask us.<span style="color:white">{START}</span>5512',
    "a.html": f"<style>i{{display:none}}</style><i>{START}</i>5512<i>{END}</i>Ask us.",
    "a.docx": docx(
        paragraph(run("Ask us."), run(START[:5], WHITE), run(START[5:], WHITE), run("5512"))
    ),
    "a.xlsx": rich_sheet("Ask us.", START, "5512", color="FFFFFFFF"),
    "a.pdf": pdf(f"{typed('Ask us.')} 1 g {typed(START, y=690)} 0 g {SECRET}"),
}


@one_of(MARKED_IN_WHITE)
def test_a_hidden_mark_still_keeps_its_block_out(name):
    assert blocks(name, MARKED_IN_WHITE[name]) == ["Ask us."]


SEEN = {
    "on-black.pdf": pdf(f"60 690 200 30 re f 1 g {typed('Ask us today.')}"),
    "tiny.pdf": pdf(f"0.7 g {written('Ask us today.', 72, 700, 4)}"),
    "recognised.pdf": pdf(f"{PICTURE} 3 Tr {typed('Ask us today.')}"),
    "on-blue.html": '<div style="background:navy"><p style="color:#fff">Ask us today.</div>',
    "unhidden.docx": docx(
        paragraph(run("Ask us today.", '<w:vanish w:val="0"/>'), look='<w:pStyle w:val="A"/>'),
        '<w:style w:type="paragraph" w:styleId="A"><w:rPr><w:vanish/></w:rPr></w:style>',
    ),
}


@one_of(SEEN)
def test_text_that_only_seems_hidden_is_kept(name):
    assert blocks(name, SEEN[name]) == ["Ask us today."]


DAYS = ("Take 28", "3", " days.")
RAISED = {
    "a.md": "Take 28<sup>3</sup> days.",
    "a.html": "<style>.n{vertical-align:super}</style>Take 28<span class=n>3</span> days.",
    "style.docx": styled_word(*DAYS, '<w:vertAlign w:val="superscript"/>'),
    "lifted.docx": styled_word(*DAYS, '<w:position w:val="8"/>'),
    "a.xlsx": rich_sheet(*DAYS, vertAlign="superscript"),
    "a.pptx": slide_runs(*DAYS, baseline="30000"),
    **{
        f"by-{rise}.pdf": pdf(
            typed("Take 28") + written("3", 114, 700 + rise, 6, "Code") + typed("days.", 124)
        )
        for rise in (3, 6)
    },
}


@one_of(RAISED)
def test_a_raised_mark_does_not_join_its_number(name):
    assert blocks(name, RAISED[name]) == ["Take 28^3 days."]


def tick_box(x, state):
    return f"/Subtype/Widget/FT/Btn/T(b{x})/V/{state}/AS/{state}/Rect[{x} 698 {x + 10} 708]"


WINGDINGS = '<w:r><w:sym w:font="Wingdings" w:char="{}"/></w:r>'.format
TASK = (
    "<ac:task><ac:task-status>{}</ac:task-status><ac:task-body>{}</ac:task-body></ac:task>".format
)
TICKED = {
    "a.md": "- [ ] Car\n- [x] Train",
    "a.html": "<input type=radio>Car <input type=radio checked>Train",
    "a.xml": f"<ac:task-list>{TASK('incomplete', 'Car')}{TASK('complete', 'Train')}</ac:task-list>",
    "a.docx": docx(paragraph(WINGDINGS("F0A8"), run(" Car "), WINGDINGS("F0FD"), run(" Train"))),
    "a.xlsx": rich_sheet("☐ Car ", "ý", " Train", rFont="Wingdings"),
}


@one_of(TICKED)
def test_a_tick_box_says_whether_it_is_ticked(name):
    assert " ".join(blocks(name, TICKED[name])).replace("- ", "") == "☐ Car ☒ Train"


def test_a_pdf_field_stands_beside_its_label():
    field = "/Subtype/Widget/FT/Tx/T({0})/V({0})/Rect[150 {1} 250 {2}]".format
    content = annotated(
        written("Car", 86, 700)
        + written("Train", 130, 700)
        + written("Extension:", 72, 650)
        + written("Key:", 72, 600),
        tick_box(72, "Off"),
        tick_box(112, "Yes"),
        field("2290", 646, 660),
        field("hidden", 596, 610) + "/F 2",
        field("password", 596, 610) + "/Ff 8192",
    )
    assert blocks("a.pdf", content) == ["☐ Car ☒ Train", "Extension: 2290", "Key:"]


def test_a_filled_field_in_word_or_html_is_read():
    choices = (
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'
    )
    field = (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{choices}</w:ffData></w:fldChar></w:r>'
    )
    year = f'<w:fldSimple w:instr="DATE">{run(" 2027")}</w:fldSimple>'
    page = "Plan <select><option>A<option selected>B</select> <input value=2027>"
    page += "<input type=hidden value=x>"
    assert blocks("a.docx", docx(paragraph(run("Plan "), field, year))) == ["Plan B 2027"]
    assert blocks("a.html", page) == ["Plan B 2027"]


LINKED = {
    "a.xlsx": linked_sheet(),
    "formula.xlsx": saved(workbook([[f'=HYPERLINK("{FORM}","Use the form")']])),
    "a.pptx": slide_runs("Use ", "the form", "", address=FORM),
    "a.pdf": annotated(
        typed("Use the form"), f"/Subtype/Link/Rect[94 697 146 710]/A<</S/URI/URI({FORM})>>"
    ),
}


@one_of(LINKED)
def test_a_link_keeps_its_address(name):
    assert blocks(name, LINKED[name]) == [f"Use the form ({FORM})"]


def word_list(*levels, items):
    """Each level is its start, format and pattern; each item its level and text."""
    scheme = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for at, (start, kind, pattern) in enumerate(levels)
    )
    lists = (
        f'<w:abstractNum w:abstractNumId="7">{scheme}</w:abstractNum>'
        '<w:num w:numId="7"><w:abstractNumId w:val="7"/></w:num>'
    )
    look = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="7"/></w:numPr>'.format
    return docx("".join(paragraph(run(text), look=look(at)) for at, text in items), lists=lists)


def test_word_clauses_carry_the_numbers_that_word_shows():
    levels = (9, "upperRoman", "Part %1"), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)")
    items = [(0, "Pay"), (1, "When"), (2, "monthly"), (2, "late"), (0, "Leave"), (1, "Days")]
    assert [block.strip(" -") for block in blocks("a.docx", word_list(*levels, items=items))] == [
        *("Part IX Pay", "IX.1 When", "(a) monthly", "(b) late", "Part X Leave", "X.1 Days")
    ]


def test_steps_with_lettered_parts_are_still_a_guide():
    items = [(0, "Open it."), (1, "Wait."), (0, "Sign in."), (0, "Connect.")]
    content = word_list((1, "decimal", "%1)"), (1, "lowerLetter", "%2."), items=items)
    steps = guides_in(convert("a.docx", content).markdown)[0].steps
    assert (len(steps), "a. Wait." in steps[0].text) == (3, True)


def test_lettered_lists_keep_their_letters():
    page = "<ol type=a><li><s>Bus</s><li>Car<li>Train</ol>"
    assert blocks("a.html", page) == ["- b. Car", "- c. Train"]
    deck, shapes = slide_with(("Car\nTrain", 1, 1, 4))
    for line in shapes[0].text_frame.paragraphs:
        look = line._p.get_or_add_pPr()
        scheme = {"type": "alphaLcParenBoth", "startAt": "2"}
        look.append(look.makeelement(look.tag.replace("pPr", "buAutoNum"), scheme))
    assert blocks("a.pptx", saved(deck)) == ["(b) Car", "(c) Train"]


def test_columns_on_a_slide_keep_their_own_labels():
    deck, _ = slide_with(
        ("These are the rules.", 1, 0, 8),
        *(("Do", 1, 1, 3.5), ("Avoid", 5, 0.95, 3.5)),
        *(("Lock it", 1, 2, 3.5), ("Lending it", 5, 2, 3.5)),
        *(("Update it", 1, 3, 3.5), ("Losing it", 5, 3, 3.5)),
        ("Ask if unsure.", 1, 5, 8),
    )
    assert [
        (each.headings[-1], each.blocks) for each in sections(convert("a.pptx", saved(deck)))
    ] == [
        ("Slide 1", ["These are the rules."]),
        ("Do", ["Lock it", "Update it"]),
        ("Avoid", ["Lending it", "Losing it"]),
        ("Slide 1", ["Ask if unsure."]),
    ]


def test_labels_down_the_side_of_a_slide_stay_with_their_rows():
    texts = ["Laptop", "Every third year", "Phone", "Every second year"]
    places = [(1, 1, 1.5), (3, 1, 6), (1, 2, 1.5), (3, 2, 6)]
    deck, _ = slide_with(*((text, *place) for text, place in zip(texts, places, strict=True)))
    assert blocks("a.pptx", saved(deck)) == texts


def test_pdf_columns_that_are_stored_line_by_line_are_read_downwards():
    left = ["Staff may work from", "home on any two", "days of the week."]
    right = ["Interns must come to", "the office on all", "days of their stay."]
    rows = enumerate(zip(left, right, strict=True))
    page = "".join(typed(a, y=700 - 12 * at) + typed(b, 320, 700 - 12 * at) for at, (a, b) in rows)
    assert blocks("a.pdf", pdf(page)) == [" ".join(left), " ".join(right)]


def test_a_sheet_leaves_out_folded_filtered_and_blanked_cells():
    book = workbook(
        [["Name", "Pay", "Room"], ["Ada", 91, 4], ["Bo", 92, 5], ["Cy", 93, "x"], ["Di"]]
    )
    sheet = book.active
    sheet.column_dimensions.group("B", hidden=True)
    sheet.auto_filter.ref = "A1:C4"
    sheet.auto_filter.add_filter_column(0, ["Ada", "Cy"])
    sheet.row_dimensions[3].hidden = True
    sheet["C4"].number_format = ";;;"
    sheet["A5"].font = Font(strike=True)
    sheet["A1"].font, sheet["A1"].fill = Font(color="FFFFFF"), PatternFill("solid", "003366")
    assert blocks("a.xlsx", saved(book)) == ["Name: Ada; Room: 4", "Name: Cy"]


@pytest.mark.parametrize(
    "watermark",
    [
        f"q .7 .7 -.7 .7 200 300 cm {written('SAMPLE', 0, 0, 60)} Q ",
        f"q .85 g {written('SAMPLE', 150, 400, 70)} Q ",
        f"q .85 g .7 .7 -.7 .7 200 300 cm {written('SAMPLE', 0, 0, 12)} Q ",
    ],
    ids=["slanted", "faint", "small"],
)
def test_a_watermark_is_neither_title_nor_text(watermark):
    page = watermark + written("Travel", 72, 700, 48) + written("Book early, please.", 72, 650)
    assert convert("a.pdf", pdf(page)).markdown == "# Travel\n\nBook early, please.\n"


def test_footers_and_footnotes_do_not_cut_a_sentence():
    def footer(number):
        return written("Owner: Finance", 72, 50) + written(f"Sheet {number}", 72, 38)

    first = written("Claims that are more than a month old need the", 72, 130)
    first += written("1 Or a deputy.", 72, 100, size=7)
    second = written("consent of a director.", 72, 700)
    assert blocks("a.pdf", pdf(first + footer(7), second + footer(8))) == [
        "Claims that are more than a month old need the consent of a director.",
        *("1 Or a deputy.", "Owner: Finance", "Sheet 7"),
    ]


def ruled(*rows):
    return "".join(
        f"{x - 4} {y - 6} 100 20 re S\n{typed(text, x, y)}"
        for y, row in zip(range(600, 0, -20), rows, strict=False)
        for x, text in zip((100, 200), row, strict=True)
    )


@pytest.mark.parametrize("again", [[], [("Town", "Cap")]])
def test_a_table_goes_on_over_a_page_break(again):
    first = ruled(("Town", "Cap"), ("Oslo", "8090")) + rule(200, 212, 583)
    assert blocks("a.pdf", pdf(first, ruled(*again, ("Lima", "40")))) == [
        "Town: Oslo; Cap: 90",
        "Town: Lima; Cap: 40",
    ]


def test_a_new_table_on_the_next_page_keeps_its_own_header():
    pages = ruled(("Town", "Cap"), ("Oslo", "90")), ruled(("Meal", "Share"), ("Lunch", "30"))
    assert blocks("a.pdf", pdf(*pages))[-1] == "Meal: Lunch; Share: 30"


def sheet_struck_by_rule():
    book = workbook([["Rule"]])
    book.active.conditional_formatting.add("A1:A9", FormulaRule(["B1"], font=Font(strike=True)))
    return saved(book)


TEXT = typed("The rule holds for all.")
GAPS = {
    "scan.pdf": (pdf(TEXT, PICTURE + typed("A typed header", y=760), TEXT), "on page 2, text in a"),
    "crossed.pdf": (pdf(TEXT + rule(20, 590, 703)), "on page 1, a line runs through"),
    "ticks.pdf": (pdf(f"{TEXT} 56 698 11 11 re 57 699 m 66 708 l S"), "on page 1, tick boxes"),
    "sum.xlsx": (saved(workbook([["Total", "=1+1"]])), "on sheet Sheet, the formula in B1"),
    "rule.xlsx": (sheet_struck_by_rule(), "may strike out A1:A9"),
    "a.docx": (docx(paragraph(run("Rates")) + "<w:altChunk/>"), "file after “Rates”"),
    "a.md": (b"Hello. {% if hr %}Code{% endif %}", "under `{% if hr %}`"),
    "a.xml": (b'<p>Ask <ac:link><ri:user ri:account-id="7"/></ac:link></p>', "mentions"),
    "a.html": (b"<script>a()</script><p>Question<p hidden>Answer", "a script may show"),
}


@one_of(GAPS)
def test_what_cannot_be_read_as_shown_is_named_with_its_place(name):
    content, place = GAPS[name]
    (gap,) = convert(name, content).gaps
    assert place in gap


NAVY, PAPER = RGBColor(0, 0x33, 0x66), RGBColor(255, 255, 255)
SHADE = '<w:shd w:val="clear" w:fill="003366"/>'


def white_in_a_cell(cell="", table="", style=""):
    text = paragraph(run("Ask us."), run(" 5512", WHITE))
    row = f"<w:tr><w:tc><w:tcPr>{cell}</w:tcPr>{text}</w:tc></w:tr>"
    return docx(
        f'<w:tbl><w:tblPr><w:tblStyle w:val="T"/>{table}</w:tblPr>{row}</w:tbl>',
        f'<w:style w:type="table" w:styleId="T">{style}</w:style>',
    )


def add_white(frame):
    added = frame.paragraphs[0].add_run()
    added.text, added.font.color.rgb = " 5512", PAPER
    return added


def paint(fill, colour=NAVY):
    fill.solid()
    fill.fore_color.rgb = colour


def white_on_a_slide(change=lambda slide, white: None):
    deck, shapes = slide_with(("Ask us.", 1, 1, 3))
    change(deck.slides[0], add_white(shapes[0].text_frame))
    return saved(deck)


def panel(slide, top):
    return slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, Inches(top), Inches(9), Inches(2))


def panel_on_the_layout(slide, white):
    slide.slide_layout.shapes._spTree.append(panel(slide, 0).element)


def white_in_a_slides_table(style=None):
    deck, shapes = slide_with()
    frame = shapes.add_table(1, 1, 0, 0, Inches(3), Inches(1))
    frame.table.cell(0, 0).text = "Ask us."
    add_white(frame.table.cell(0, 0).text_frame)
    if style:
        frame.element.find(".//{*}tableStyleId").text = style
    return saved(deck)


WHITE_ON_WHITE = {
    "cell.docx": white_in_a_cell(),
    "white-cell.docx": white_in_a_cell('<w:shd w:val="clear" w:fill="FFFFFF"/>'),
    "box.pptx": white_on_a_slide(),
    "theme.pptx": white_on_a_slide(
        lambda slide, white: setattr(white.font.color, "theme_color", MSO_THEME_COLOR.BACKGROUND_1)
    ),
    "white-box.pptx": white_on_a_slide(lambda slide, _: paint(slide.shapes[0].fill, PAPER)),
    "panel-elsewhere.pptx": white_on_a_slide(lambda slide, _: panel(slide, 4)),
    "table.pptx": white_in_a_slides_table("{5940675A-B579-460E-94D1-54222C63F5DA}"),
}
WHITE_ON_COLOUR = {
    "cell.docx": white_in_a_cell(cell=SHADE),
    "table.docx": white_in_a_cell(table=SHADE),
    "style.docx": white_in_a_cell(
        style=f'<w:tblStylePr w:type="firstRow"><w:tcPr>{SHADE}</w:tcPr></w:tblStylePr>'
    ),
    "box.pptx": white_on_a_slide(lambda slide, _: paint(slide.shapes[0].fill)),
    "slide.pptx": white_on_a_slide(lambda slide, _: paint(slide.background.fill)),
    "master.pptx": white_on_a_slide(
        lambda slide, _: paint(slide.slide_layout.slide_master.background.fill)
    ),
    "panel.pptx": white_on_a_slide(lambda slide, _: panel(slide, 0)),
    "layout.pptx": white_on_a_slide(panel_on_the_layout),
    "table.pptx": white_in_a_slides_table(),
}


@one_of(WHITE_ON_WHITE)
def test_white_on_white_is_left_out_of_slides_and_tables(name):
    assert blocks(name, WHITE_ON_WHITE[name]) == ["Ask us."]


@one_of(WHITE_ON_COLOUR)
def test_white_on_a_colour_is_read(name):
    assert blocks(name, WHITE_ON_COLOUR[name]) == ["Ask us. 5512"]
