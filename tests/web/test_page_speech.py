"""The page's voice, its keys, and what it gives a screen reader.

Headless Chromium has no voices, so `speechSynthesis` is replaced by one that talks until it is told to end.
"""

import pytest
from browser_page import expect_moves, expect_prompt, fetch
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

FAKE_VOICE = """
window.voice = { begun: [], said: [], held: false, error: null, current: null };
const end = (utterance, type, error) => utterance.dispatchEvent(Object.assign(new Event(type), { error }));
speechSynthesis.speak = (utterance) => {
  if (voice.current) throw new Error("two utterances at once");
  voice.begun.push(utterance.text);
  voice.current = utterance;
};
speechSynthesis.cancel = () => {
  const { current } = voice;
  voice.current = null;
  if (current) setTimeout(() => end(current, "error", "interrupted"));
};
setInterval(() => {
  const { current, held, error } = voice;
  if (!current || held) return;
  voice.current = null;
  if (!error) voice.said.push(current.text);
  end(current, error ? "error" : "end", error ?? undefined);
}, 10);
"""


@pytest.fixture
def listener(player):
    player.page.add_init_script(FAKE_VOICE)
    player.page.reload()
    expect_prompt(player, "White to move")
    player.page.keyboard.press("v")
    hear(player, "White to move.")
    return player


def hear(player, text):
    """Returns all that was said since the last call."""
    player.page.wait_for_function("(text) => voice.said.some((each) => each.includes(text))", arg=text)
    return player.page.evaluate("voice.said.splice(0)")


def test_the_voice_says_moves_and_drops_stale_ones(listener):
    page = listener.page
    page.evaluate("voice.held = true")
    listener.play("e2e4 e7e5 g1f3 b8c6")
    expect_moves(listener, "e4 e5 Nf3 Nc6")
    page.evaluate("voice.held = false")
    assert hear(listener, "c6") == ["White knight g1 to f3.", "Black knight b8 to c6."]
    expect(page.locator("#spoken")).not_to_contain_text("e2 to e4")

    page.keyboard.press("r")
    hear(listener, "The last move was black knight b8 to c6. White to move.")
    page.keyboard.press("p")
    hear(listener, "White knight on b1 and f3.")
    page.keyboard.press("ArrowLeft")
    hear(listener, "Move 2. White knight g1 to f3.")
    page.keyboard.press("Escape")
    hear(listener, "The last move was")

    page.evaluate("voice.held = true")
    page.keyboard.press("p")
    page.wait_for_function("() => voice.current?.text.startsWith('White king')")
    listener.play("d2d4")
    page.wait_for_function("() => voice.current?.text === 'White pawn d2 to d4.'")
    page.evaluate("voice.held = false")
    page.keyboard.press("1")
    hear(listener, "There is no question to answer.")


def test_a_reload_keeps_the_voice_and_repeats_nothing_old(listener):
    page = listener.page
    listener.play("e2e4 e7e5")
    hear(listener, "e7 to e5")
    page.reload()
    assert hear(listener, "to move") == ["The last move was black pawn e7 to e5. White to move."]

    page.evaluate("voice.error = 'not-allowed'")
    page.keyboard.press("r")
    expect(page.locator("#toast")).to_contain_text("Press a key")
    page.evaluate("voice.error = null")
    page.keyboard.press("Shift")
    hear(listener, "White to move")


def test_a_browser_with_no_voice_says_so_and_tells_the_screen_reader(listener):
    listener.page.evaluate("voice.error = 'synthesis-failed'")
    listener.play("e2e4")
    expect(listener.page.locator("#toast")).to_contain_text("no voice")
    expect(listener.page.locator("#speak")).to_have_attribute("aria-pressed", "false")
    expect(listener.page.locator("#spoken")).to_contain_text("White pawn e2 to e4.")


def test_a_digit_answers_the_question_and_focus_stays_in_the_card(run, player):
    page = player.page
    assert (
        fetch(f"{run.url}/api/command", {"command": "new_game", "start": "8/P6k/8/8/8/8/8/K7 w - - 0 1"})[0]
        == 200
    )
    player.press("Guide me")
    player.press("Do it for me")
    expect(page.locator("#prompt")).to_have_text("White to move", timeout=60_000)
    player.play("a7a8")
    expect(page.locator("#spoken")).to_contain_text("3 for rook")
    page.get_by_role("button", name="queen", exact=True).focus()
    page.keyboard.press("3")
    expect_moves(player, "a8=R")
    expect(page.locator("#prompt-card")).to_be_focused()


def test_a_screen_reader_hears_the_game_in_an_open_dialog(run, player, visit):
    watcher = visit(run.url, 375, 667).page
    watcher.keyboard.press("?")
    player.play("g1f3")
    expect(watcher.get_by_role("dialog", name="Keys").get_by_role("log")).to_contain_text(
        "White knight g1 to f3."
    )
    watcher.keyboard.press("Escape")
    watcher.keyboard.press("b")
    expect(watcher.locator(":focus")).to_have_attribute("data-cell", "a1")
    expect(watcher.get_by_role("button", name="f3, white knight, last move")).to_have_count(1)
    player.play("e7e5")
    expect(watcher.get_by_role("button", name="g1, empty", exact=True)).to_have_count(1)
    expect(watcher.get_by_role("log", name="Commentary")).to_contain_text("Black pawn e7 to e5.")


def test_a_control_can_be_called_by_the_words_that_it_shows(player):
    """Voice control finds a button or a link by its name, so that must contain its visible text."""
    page = player.page
    misnamed = """(selector) => {
      const words = (text) => (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join(" ");
      return [...document.querySelectorAll(selector)]
        .filter((each) => !words(each.ariaLabel).includes(words(each.textContent)))
        .map((each) => each.outerHTML);
    }"""
    controls = "button[aria-label], a[aria-label]"
    player.play("e2e4 e7e5")
    expect_moves(player, "e4 e5")
    player.press("Sensor health")
    expect(page.locator("#heat-map button")).to_have_count(64)
    page.keyboard.press("Escape")
    player.wait_for_taps()
    player.press("Games")
    expect(page.locator("#games a")).to_have_count(1)
    assert page.evaluate(misnamed, controls) == []
