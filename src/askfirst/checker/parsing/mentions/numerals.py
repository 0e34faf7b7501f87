"""Chinese, Japanese and Korean numerals: 三千五, 两百零五, 3만 5천, 스물두 명."""

import re
import unicodedata
from collections.abc import Iterator

_SINO_KOREAN = dict(zip("일이삼사오육칠팔구십백천만억", [*range(1, 11), 100, 1000, 10**4, 10**8], strict=True))
_ONES = {"한": 1, "두": 2, "세": 3, "석": 3, "네": 4, "다섯": 5, "여섯": 6, "일곱": 7, "여덟": 8, "아홉": 9}
_ONES |= {"하나": 1, "둘": 2, "셋": 3, "넷": 4}
_TENS = dict(zip("열 스물 서른 마흔 쉰 예순 일흔 여든 아흔".split(), range(10, 100, 10), strict=True)) | {"스무": 20}
_NATIVE = re.compile(rf"(?:(?P<tens>{'|'.join(_TENS)}) ?)?(?P<ones>{'|'.join(sorted(_ONES, key=len, reverse=True))})?")
_COUNTERS = (
    "개|명|장|시|번|잔|권|대|살|병|달|마리|분|사람|박스|상자|판|그릇"
    "|켤레|벌|송이|통|봉|자리|칸|가지|곳|군데|세트|팩|포대|다발|줄|채|부|건|주|배|롤|캔|컵|쌍"
)
# A few native numbers are other words too, such as 네 for yes, and need a counter after them.
_COUNTED = re.compile(
    rf"(?<![가-힣])(?=[가-힣]){_NATIVE.pattern}(?<=[가-힣])"
    rf"(?:(?= ?(?:{_COUNTERS})(?![세문탁간][요해]))|(?<![열쉰한네석])(?= [가-힣]))"
)
_MEASURES = "원|달러|유로|엔|위안|퍼센트|프로|분|초|일|년|개월|층|호|번|인분|킬로|키로|그램|미터|리터|도|회|박"
# Most of these syllables are everyday ones too, so a number must start a word and be followed by its measure.
_KOREAN = re.compile(
    r"(?<![가-힣\d-])(?:(?:\d(?:[\d,.]{0,11}\d)? ?|[일이삼사오육칠팔구])?[십백천만억] ?){1,10}"
    r"(?:\d{1,4}|[일이삼사오육칠팔구])?"
    rf"(?<! )(?=$|[^가-힣]|으로|이[요야에면]|[을은이에](?![가-힣])|{_MEASURES}|{_COUNTERS})"
    rf"|(?<![가-힣])[삼오육칠팔](?= (?:{_MEASURES}))"
)
_HAN = "零〇一二两兩三四五六七八九十百千万萬亿億"
_CHINESE = re.compile(
    rf"(?:(?:\d(?:[\d,.]{{0,11}}\d)?)?(?!千瓦|(?<=[十百万])千[克米卡])[{_HAN}]){{1,16}}"
    r"(?:\d{1,4}|点[零一二三四五六七八九]{1,3}(?![十刻分]))?"
)
_CLASSIFIED = re.compile(
    "$|[^一-鿿]|[个個位人名口张張件份台只条本瓶杯间套辆双盒箱包袋次天晚周年月岁层楼号点分秒小星块元円毛斤公千克吨米升度倍美欧日英桌束支把部场节门页颗粒片折成亩棵头笔趟罐桶卷根款组批床幅副顿株]"
)
_NOT_A_NUMBER = re.compile(
    "一[下起样直定些般共切旦会点]|万一|千万[别不要]|十分(?!钟)|百分|(?<=[周期拜第])[一二三四五六]|(?<=[统唯同另哪这那每下上换])一"
)


def numerals(folded: str) -> Iterator[tuple[int, int, float]]:
    """The start, end and value of each."""
    for found in _COUNTED.finditer(folded):
        yield *found.span(), value_of(found[0])
    for found in _KOREAN.finditer(folded):
        if len(found[0]) > 1 or re.match(f" ?(?:{_MEASURES}|{_COUNTERS})", folded[found.end() : found.end() + 5]):
            yield *found.span(), value_of(found[0])
            if clipped := re.fullmatch("(.+억) ?(.*[천백])", found[0]):  # 1억 2천 leaves out the 만
                yield *found.span(), value_of(clipped[1]) + value_of(clipped[2]) * 10_000
    for found in _CHINESE.finditer(folded):
        is_counting = len(found[0]) > 1 or found[0] == "两" or _CLASSIFIED.match(folded, found.end())
        if folded.startswith("折", found.end()):
            paid = value_of(found[0]) * (10 if len(found[0]) == 1 else 1)  # 八折 is to pay 80%, or to take 20% off
            yield from ((*found.span(), share) for share in (paid, 100 - paid))
        elif re.match("成(?![人年员品本交])", folded[found.end() : found.end() + 2]) and len(found[0]) == 1:
            yield found.start(), found.end() + 1, value_of(found[0]) * 10  # 三成 is 30%
        elif is_counting and not _NOT_A_NUMBER.match(folded, found.start()):
            is_and_a_half = folded.startswith("个半", found.end())
            yield found.start(), found.end() + 2 * is_and_a_half, value_of(found[0]) + is_and_a_half / 2


def value_of(numeral: str) -> float:
    if numeral.isdecimal():
        return float(numeral)
    if native := _NATIVE.fullmatch(numeral.strip()):
        return _TENS.get(native["tens"], 0) + _ONES.get(native["ones"], 0)
    whole, _, decimals = numeral.partition("点")
    return _positional(whole) + (_positional(decimals) / 10 ** len(decimals) if decimals else 0)


def _positional(text: str) -> float:
    total = section = digits = 0.0
    parts = re.findall(r"\d[\d,]*(?:\.\d+)?|[^\s.,]", text)
    values = [
        float(part.replace(",", "")) if part[0].isdigit() else _SINO_KOREAN.get(part) or unicodedata.numeric(part, 2)
        for part in parts
    ]
    for part, value in zip(parts, values, strict=True):
        if part[0].isdigit() or value < 10:
            digits = value if part[0].isdigit() else digits * 10 + value
        elif value < 10_000:
            section, digits = section + (digits or 1) * value, 0
        elif total and total < value:
            total, section, digits = (total + section + digits) * value, 0, 0
        else:
            total, section, digits = total + (section + digits or 1) * value, 0, 0
    # In Chinese a last digit counts the next place down: 三百五 is 350, and 305 is 三百零五.
    if len(parts) > 2 and parts[-2] in "百千万萬亿億" and len(parts[-1]) == 1:
        digits *= values[-2] / 10
    return total + section + digits
