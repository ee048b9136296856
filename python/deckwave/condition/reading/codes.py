"""The National Bridge Inventory's codes, from the codes or words that a file writes."""

import re

from deckwave.io.tables.numbers import MISSING

_STATES = """01 AL Alabama,02 AK Alaska,04 AZ Arizona,05 AR Arkansas,06 CA California,08 CO Colorado,
09 CT Connecticut,10 DE Delaware,11 DC District of Columbia,12 FL Florida,13 GA Georgia,15 HI Hawaii,16 ID Idaho,
17 IL Illinois,18 IN Indiana,19 IA Iowa,20 KS Kansas,21 KY Kentucky,22 LA Louisiana,23 ME Maine,24 MD Maryland,
25 MA Massachusetts,26 MI Michigan,27 MN Minnesota,28 MS Mississippi,29 MO Missouri,30 MT Montana,31 NE Nebraska,
32 NV Nevada,33 NH New Hampshire,34 NJ New Jersey,35 NM New Mexico,36 NY New York,37 NC North Carolina,
38 ND North Dakota,39 OH Ohio,40 OK Oklahoma,41 OR Oregon,42 PA Pennsylvania,44 RI Rhode Island,
45 SC South Carolina,46 SD South Dakota,47 TN Tennessee,48 TX Texas,49 UT Utah,50 VT Vermont,51 VA Virginia,
53 WA Washington,54 WV West Virginia,55 WI Wisconsin,56 WY Wyoming,60 AS American Samoa,66 GU Guam,
69 MP Northern Mariana Islands,72 PR Puerto Rico,78 VI Virgin Islands"""
_ENTRIES = [entry.strip().lower().split(" ", 2) for entry in _STATES.split(",")]
_STATE_CODES = {spelling: entry[0] for entry in _ENTRIES for spelling in entry}
POSTAL_CODES = "|".join(entry[1] for entry in _ENTRIES)

# Each entry is `code pattern`. The first pattern found in the cell gives the code.
_WORDS = {
    "material": "6 (prestress|tension).*continuous; 5 prestress|tension|^psc; 2 concrete.*continuous; "
    "4 steel.*continuous; 3 steel; 1 concrete|^rc$; 7 wood|timber; 8 masonry; 9 alumin|iron; 0 other",
    "design": "19 culvert; 21 segmental; 22 channel; 5 box.*multiple; 6 box.*(single|spread); 3 floor ?beam; "
    "2 stringer|multi.?beam; 4 tee|^t.beam; 1 slab; 7 frame; 8 orthotropic; 9 truss.*deck; 10 truss.*thr; "
    "11 arch.*deck; 12 arch.*thr; 13 suspension; 14 stayed; 15 lift; 16 bascule; 17 swing; 18 tunnel; "
    "20 mixed; 0 other",
    "deck_type": "3 open gr; 4 (closed|filled) gr; 2 precast; 1 concrete|cast.in|^(rc|cip|psc)\\b; 6 corrugated; "
    "5 steel|orthotropic|metal; 7 alumin; 8 wood|timber; 9 other|frp",
    "wearing_surface": "1 monolithic; 2 integral; 3 latex; 4 slump; 5 epoxy; 6 bitum|asphalt; 7 wood|timber; "
    "8 gravel; 9 other; 0 ^none",
    "membrane": "1 built; 2 fabric; 3 epoxy; 8 unknown; 9 other; 0 ^none",
    "deck_protection": "1 epoxy; 2 galvani; 3 other coated; 4 cathodic; 6 polymer; 7 sealed; 8 unknown; "
    "9 other; 0 ^none",
    "owner": "31 state toll; 32 local toll; 11 state park; 12 local park; 21 other state; 25 other local; "
    "1 ^state; 2 ^county; 3 ^town; 4 ^city|municipal; 26 private; 27 railroad; 56 tribal; 60 other federal; "
    "62 indian affairs; 63 fish; 64 forest service; 66 national park; 67 tennessee valley; 68 land management; "
    "69 reclamation; 70 engineers.*civil; 71 engineers; 72 air force; 73 navy; 74 army; 75 nasa; 80 unknown",
    "functional_class": "1 rural.*interstate; 2 rural.*principal; 6 rural.*minor art; 7 rural.*major col; "
    "8 rural.*minor col; 9 rural.*local; 11 urban.*interstate; 12 urban.*(freeway|expressway); "
    "14 urban.*principal; 16 urban.*minor art; 17 urban.*collector; 19 urban.*local",
    "design_load": "B greater; A hl.?93; 6 hs.?20.*mod; 9 hs.?25; 5 hs.?20; 3 hs.?15; 4 h.?20; 2 h.?15; "
    "1 h.?10; 7 pedestrian; 8 railroad; 0 unknown; C other",
    "posting": "B recommended; D shor; E temporary; G not yet; K closed; R posted.*other; P posted; A open",
    "service_under": "8 highway.*water.*rail|highway.*rail.*water; 7 rail.*water; 6 highway.*water; "
    "4 highway.*rail; 1 highway; 9 relief; 5 water; 2 rail; 3 pedestrian; 0 other",
    "national_highway": "0 \\bnot\\b|^(no?|false)$; 1 nhs|^(y|yes|true)$",
}
_PATTERNS = {name: [entry.split(" ", 1) for entry in text.split("; ")] for name, text in _WORDS.items()}


def state(cell: str) -> str | None:
    """Return a state's two-digit code from its code, name or postal code. A third digit is FHWA's region."""
    text = re.sub(r"^u\.?s\.? | - .*|[.,]0+$", "", cell.lower())
    return _STATE_CODES.get(text.zfill(2)[:2] if text.isdigit() and len(text) <= 3 else text)


def plain(cell: str) -> str | None:
    """Return a code without the zeros that padding or a spreadsheet gave it."""
    return None if cell.lower() in MISSING else re.sub(r"^0+(?=\d)|(?<=\d)[.,]0+$", "", cell)


def from_words(name: str, cell: str) -> str | None:
    text = cell[:200].lower()
    if text.startswith("not applicable"):
        return "N"
    return next((code for code, pattern in _PATTERNS[name] if re.search(pattern, text)), None)


def code(name: str, cell: str) -> str | None:
    """Return the code in a cell of a federal file. Words that match no code stay as they are."""
    text = plain(cell) or ""
    if match := re.fullmatch(r"(\d\d?|[A-Za-z])( - .*)?", text):
        return (name == "national_highway" and from_words(name, match[1])) or match[1].upper()
    return from_words(name, cell) or text or None
