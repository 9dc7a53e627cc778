from glan import api
from support import EXAM, SAMPLE, read_csv, snapshot


def test_the_page_marks_shared_text_and_sorts_by_score(page, tmp_path):
    import pandas as pd

    stems = [item["question"] for item in read_csv(EXAM)]
    attack = "<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">"
    rows = pd.DataFrame({"question": [stems[0], f"{attack} {stems[6]}"], "answer": "답입니다."})
    page.goto(api.audit(rows, tmp_path, benchmark=EXAM, layers="overlap").review_page.as_uri())
    assert page.title() == "Audit review: DataFrame"
    assert attack in page.inner_text("tbody")
    assert stems[6].rstrip("?") in page.locator("td:nth-child(4) mark").all_inner_texts()

    def scores():
        page.click("text=Score")
        return [float(text.split()[0]) for text in page.locator("td:first-child").all_inner_texts()]

    falling, rising = scores(), scores()
    assert falling[0] > falling[1] and rising == falling[::-1]


def test_benchmark_text_is_on_the_review_page_alone(tmp_path):
    api.refresh(SAMPLE, tmp_path, benchmark=EXAM)
    holders = [
        name for name, data in snapshot(tmp_path).items() if "크로마토그래피".encode() in data
    ]
    assert holders == ["review/index.html"]
