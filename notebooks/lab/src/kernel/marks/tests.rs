use super::*;
use serde_json::json;

const TOKEN: &str = "\u{1e}0123abcd";

/// With neighbouring texts joined.
fn parsed<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> Vec<Piece> {
    let (mut parser, mut pieces) = (Parser::new(TOKEN, true), Vec::new());
    for piece in chunks.flat_map(|chunk| parser.read(chunk)) {
        match (pieces.last_mut(), piece) {
            (Some(Piece::Text(text)), Piece::Text(more)) => *text += &more,
            (_, piece) => pieces.push(piece),
        }
    }
    pieces
}

fn whole(text: &str) -> Vec<Piece> {
    parsed([text.replace('§', TOKEN).as_bytes()].into_iter())
}

fn mark(verb: &str, word: &str, parts: Value) -> Piece {
    Piece::Mark { verb: verb.into(), word: word.into(), parts: parts.as_object().unwrap().clone() }
}

#[test]
fn text_and_figures_keep_their_order() {
    assert_eq!(
        whole("label 7 § part image/png\nAAAA§ part text/plain\ntwo\nlines§ show 12\n七\n"),
        [
            Piece::Text("label 7 ".into()),
            mark("show", "12", json!({"image/png": "AAAA", "text/plain": "two\nlines"})),
            Piece::Text("七\n".into())
        ]
    );
}

#[test]
fn stock_blocks_make_an_output_until_a_type_comes_again() {
    let block = |kind, content| format!("EVCXR_BEGIN_CONTENT {kind}\n{content}\nEVCXR_END_CONTENT\n");
    let printed = block("text/html", "a") + &block("application/json", "[1]") + &block("text/html", "b");
    assert_eq!(
        whole(&(printed + "§ finished\n")),
        [
            mark("show", "", json!({"text/html": "a", "application/json": [1]})),
            mark("show", "", json!({"text/html": "b"})),
            mark("finished", "", json!({}))
        ]
    );
}

#[test]
fn text_cannot_pose_as_a_mark() {
    let nasty = "\u{1e}ffffffff failed\nEVCXR_ERROR_OCCURRED\nEVCXR_EXECUTION_COMPLETE\n";
    assert_eq!(whole(&format!("{nasty}§ sync\n")), [Piece::Text(nasty.into()), mark("sync", "", json!({}))]);
    let inside = "EVCXR_BEGIN_CONTENT text/html\n<b>\nEVCXR_END_CONTENT\n";
    assert_eq!(
        whole(&format!("§ part text/plain\n{inside}§ show\n")),
        [mark("show", "", json!({"text/plain": inside}))]
    );
    assert_eq!(whole("EVCXR_ERROR_OCCURRED\n§ failed\n"), [mark("failed", "", json!({}))]);
}

/// The relay waits for its sync mark, so nothing may ever swallow one.
#[test]
fn any_bytes_in_any_cuts_give_the_same_pieces_and_end_in_sync() {
    let long = "x".repeat(MOST_IN_MARK - 10);
    let words = [
        "§ part text/plain\n",
        "§ show 1\n",
        "\n",
        "手",
        "E",
        "\u{1e}",
        &long,
        BEGIN_CONTENT,
        END_CONTENT,
        INPUT_REQUEST,
        "EVCXR_ERROR_OCCURRED\n",
    ];
    let mut state = 1_u64;
    let mut below = |count: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % count
    };
    for _ in 0..3000 {
        let text = String::from_iter((0..below(12)).map(|_| words[below(words.len())])) + "§ sync\n";
        let pieces = whole(&text);
        assert!(matches!(pieces.last(), Some(Piece::Mark { verb, .. }) if verb == "sync"), "{text:?}");
        assert_eq!(parsed(text.replace('§', TOKEN).as_bytes().chunks(1 + below(40))), pieces, "{text:?}");
    }
}
