import ast
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import kiosk.ui
from kiosk.domain.assets import ASSETS
from kiosk.domain.settings import Language
from kiosk.text.consent import CONSENT_TEXT, LEARNING_CONSENT_TEXT
from kiosk.text.wording import ADVICE, EXPLANATIONS
from kiosk.ui import language


def public_strings():
    trees = [ast.parse(file.read_text()) for file in Path(kiosk.ui.__file__).parent.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    marked = [call.args[-1] for call in calls if getattr(call.func, "id", "") in ("tr", "later", "worded")]
    literals = {node.value for node in marked if isinstance(node, ast.Constant)}
    return literals | {CONSENT_TEXT, LEARNING_CONSENT_TEXT, *ADVICE.values(), *EXPLANATIONS.values()}


@pytest.mark.parametrize("other", [each for each in Language if each is not Language.ENGLISH])
def test_all_that_the_public_reads_is_translated_and_compiled_with_its_placeholders(qapp, other):
    messages = ElementTree.parse(ASSETS / "translations" / f"{other}.ts").iter("message")
    written = {message.findtext("source"): message.findtext("translation") for message in messages}
    assert written.keys() == public_strings()
    language.switch(other)
    compiled = {source: language.tr(source) for source in written}
    language.switch(Language.ENGLISH)
    assert compiled == written
    assert all(set(re.findall("{.*?}", a)) == set(re.findall("{.*?}", b)) for a, b in written.items())
