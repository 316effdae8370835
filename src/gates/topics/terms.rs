//! Words reduced to comparable terms.

/// The first bytes of a word's lower-case stem, packed, so that comparing terms costs one integer comparison.
pub type Term = u64;

const SHORTEST: usize = 4;
/// "configure" and "configuration" are one term.
const STEM: usize = 6;

/// Words that say nothing about a topic, and those with which any report describes its own work.
pub const COMMON: &str = "about above actually added after again against all along already also although always among \
    another anything appears applied around asked available back based because been before being below best better \
    between both called cannot change check clean complete confirm consider correct could created current didn does \
    doesn doing done down during each earlier either else enough error even ever every everything exactly example \
    exists expected fail file finally find fine finish first fixed follow found from further give going good have \
    having help here however include indeed inside instead into issue itself just keep know last later least left less \
    like likely line little look made make many maybe mean might more most much must need never next none note nothing \
    okay once only onto other otherwise output over part pass please possible print problem quite rather ready really \
    remain remove result return right running said same second seems several shall should show simply since some \
    something soon start step still successful such summary sure take tell test than thank that their them then there \
    therefore these they thing think this those though three through thus time together took tried under unless until \
    update upon used uses using verified verify very want well went were what whatever when where whether which while \
    whole will with within without work would write written wrote your yours";

fn term(word: &[u8]) -> Term {
    let mut lower = [0; STEM + 4];
    let length = word.len().min(lower.len());
    lower[..length].iter_mut().zip(word).for_each(|(to, from)| *to = from | 0x20);
    let stem = match &lower[..length] {
        [stem @ .., b'i', b'n', b'g'] | [stem @ .., b'e', b'd' | b's'] if stem.len() >= 3 => stem,
        [stem @ .., b's' | b'e'] => stem,
        whole => whole,
    };
    stem.iter().take(STEM).fold(0, |packed, byte| packed << 8 | Term::from(*byte))
}

/// Calls `each` with every term of the text and the word that it came from. `camelCase` is two words. In raw JSON,
/// the letter of an escape such as `\n` belongs to no word.
pub fn scan<'a>(text: &'a str, is_json: bool, mut each: impl FnMut(Term, &'a str)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        if first.is_ascii_alphabetic() {
            let in_case = if bytes.get(at).is_some_and(u8::is_ascii_uppercase) {
                u8::is_ascii_uppercase
            } else {
                u8::is_ascii_lowercase
            };
            at += bytes[at..].iter().take_while(|byte| in_case(byte)).count();
            if bytes.get(at).is_none_or(u8::is_ascii) {
                if at - start >= SHORTEST {
                    each(term(&bytes[start..at]), &text[start..at]);
                }
                continue;
            }
        } else if first.is_ascii() {
            at += usize::from(is_json && first == b'\\' && bytes.get(at).is_some_and(u8::is_ascii));
            continue;
        }
        let rest = &text[start..];
        let word = &rest[..rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len())];
        at = start + word.len().max(rest.chars().next().map_or(1, char::len_utf8));
        if word.is_ascii() && word.len() >= SHORTEST {
            each(term(word.as_bytes()), word);
        } else if word.chars().count() >= SHORTEST {
            let stem = word.chars().take(STEM - 1).flat_map(char::to_lowercase);
            each(stem.fold(1, |packed: Term, c| packed.wrapping_mul(1_114_117) ^ Term::from(c)), word);
        }
    }
}

/// The paragraphs of a message. Fenced code is not prose, and is left out.
pub fn blocks(message: &str) -> impl Iterator<Item = &str> {
    let prose = message.split("```").step_by(2);
    prose
        .flat_map(|text| text.split("\n\n"))
        .flat_map(|text| text.split("\n\r\n"))
        .map(str::trim)
        .filter(|block| !block.is_empty())
}
