//! Mends broken JSON with no type and no model. An argument replaces the text.

fn main() -> Result<(), structout::ParseError> {
    let repaired = structout::repair(&structout_examples::prompt_or(
        "Sure! {name: 'Ada', tags: [1, 2,], note: ",
    ))?;
    println!("{repaired}");
    for repair in repaired.repairs() {
        eprintln!(
            "{repair}{}",
            if repair.kind().may_hide_loss() {
                " (may hide a loss)"
            } else {
                ""
            }
        );
    }
    Ok(())
}
