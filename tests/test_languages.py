"""Reading Spanish, German, Korean and Chinese."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst.checker.lang import CHINESE, ENGLISH, GERMAN, GLOSSED, KOREAN, SKIMMED, SPANISH, UNREAD
from askfirst.checker.lang.sounds import find_spoken
from askfirst.checker.parsing.passage import read

FRENCH, PORTUGUESE, JAPANESE, RUSSIAN = SKIMMED

TODAY = date(2027, 3, 10)
PIECES = """1 12 0 . , 월 일 시 반 만 십 열 두 주 다음 뒤 月 号 点 十 两 万 零 半 个 下 周 后
    las menos de marzo dentro dias halb uhr am in tagen"""
JUMBLES = st.lists(st.sampled_from([*PIECES.split(), *" " * 10]), max_size=14).map("".join)
LANGUAGES = st.sampled_from(GLOSSED)


def spelled(number, digits, places, zero=""):
    """A number under 100,000 in Chinese or Sino-Korean numerals."""
    text = ""
    for power, place in reversed(list(enumerate(["", *places]))):
        digit = number // 10**power % 10
        text += digits[digit - 1] + place if digit else zero * (bool(text) and not text.endswith(zero or "-"))
    return text.removesuffix(zero)


@pytest.mark.parametrize("language", GLOSSED, ids=lambda language: language.code)
def test_every_cue_is_a_known_one_and_compiles(language):
    assert language.data["cues"].keys() - {"ending"} <= ENGLISH.data["cues"].keys()
    assert all(language.cues[name] for name in ENGLISH.data["cues"])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Book a table at La Casa del Sol", ENGLISH),
        ("Weather in Köln", ENGLISH),
        ("Send 50 to 김민수 for the dinner", ENGLISH),
        ("Mándale mil doscientos euros a Nuria", SPANISH),
        ("Busca hoteles en Granada", SPANISH),
        ("Zookarten für zwei Erwachsene", GERMAN),
        ("내일 날씨 어때?", KOREAN),
        ("把PK-3018寄出去", CHINESE),
        ("田中さんに送って", JAPANESE),
        ("Envoie quatre-vingt-dix euros pour le loyer", FRENCH),
        ("Manda isso pra minha irmã", PORTUGUESE),
        ("Отправь это сестре", RUSSIAN),
        ("Tolong kirim ini untuk saya", UNREAD),
    ],
)
def test_the_language_is_told(text, language):
    assert read(text).language is language


@given(LANGUAGES)
def test_a_reply_too_short_to_tell_is_in_the_language_of_the_conversation(language):
    assert read("300", language).language is language
    assert read("What is the plate of your car?", language).language is ENGLISH


@given(JUMBLES, LANGUAGES)
def test_mentions_and_terms_lie_within_the_text(text, language):
    passage = read(text, language)
    spans = (*passage.quantities, *passage.dates, *passage.times, *passage.clauses, *passage.terms)
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(day.fits(TODAY, TODAY) in (True, False) for day in passage.dates)


@given(st.integers(2, 99_999))
def test_a_chinese_numeral_is_read(number):
    (amount,) = read(f"请转{spelled(number, '一二三四五六七八九', '十百千万', '零')}元").counts
    assert (amount.readings, amount.unit) == ((number,), "money")


@given(st.integers(10, 99_999))
def test_a_korean_numeral_is_read(number):
    (amount,) = read(f"지금 {spelled(number, '일이삼사오육칠팔구', '십백천만')} 원 보내 줘").counts
    assert (amount.readings, amount.unit) == ((number,), "money")


@pytest.mark.parametrize(
    ("text", "number"),
    [("转三百五", 350), ("一万二", 12_000), ("两个半小时", 2.5), ("스물두 명이요", 22), ("bitte anderthalb Kilo", 1.5)],
)
def test_everyday_ways_to_say_a_number(text, number):
    assert [quantity.readings[0] for quantity in read(text).counts] == [number]


@pytest.mark.parametrize("text", ["帮我查一下", "去三亚", "千万别忘了", "천천히 해 줘", "인천 백화점", "주문만 해 줘"])
def test_a_numeral_within_a_word_is_no_number(text):
    assert read(text).counts == []


@given(
    st.integers(2, 40),
    st.sampled_from(["Quiero ir dentro de {} días", "Bitte in {} Tagen", "{}일 뒤에 해 줘", "{}天后去"]),
)
def test_a_relative_date_counts_from_the_clock(days, form):
    (mention,) = read(form.format(days)).dates
    assert [mention.fits(TODAY + timedelta(days + n), TODAY) for n in (-1, 0, 1)] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("a las diez menos cuarto de la noche", 21 * 60 + 45),
        ("bitte morgens um halb acht", 7 * 60 + 30),
        ("오후 세 시 반", 15 * 60 + 30),
        ("早上九点一刻", 9 * 60 + 15),
    ],
)
def test_a_time_is_read(text, minutes):
    assert [time.readings for time in read(text).times] == [(minutes,)]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("la factura", "invoice"),
        ("die Reiseversicherung", "insur"),
        ("날씨를 알려 줘", "weather"),
        ("卧室的灯", "bedroom"),
    ],
)
def test_a_word_is_found_by_its_gloss(text, word):
    around = SPANISH if text.startswith("la") else GERMAN
    assert any(stem.startswith(word[:5]) for stem in read(text, around).stems)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("Gangneung", "강릉으로 가요", "강릉"),
        ("Min-su Kim", "김민수에게", "김민수"),
        ("Pusan", "부산행", "부산"),
        ("Xi'an", "从成都去西安", "西安"),
        ("Jing Chen", "给陈静转账", "陈静"),
        ("Daegu", "대전으로 가요", None),
    ],
)
def test_a_name_is_found_by_its_sound(name, text, said):
    assert [text[span.start : span.end] for span in find_spoken(name, text)] == ([said] if said else [])
