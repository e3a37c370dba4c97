//! The bundled font, and the system's for scripts that it lacks.

use ab_glyph::{Font, FontArc, FontRef, FontVec};
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

/// The system's fonts are listed once, when a letter first needs one.
#[derive(Default)]
struct Fallbacks {
    system: Option<fontdb::Database>,
    loaded: Vec<FontArc>,
    in_no_font: BTreeSet<char>,
}

/// A font that has this letter, if there is one.
pub(super) fn font_for(letter: char, bold: bool) -> Option<FontArc> {
    static FALLBACKS: LazyLock<Mutex<Fallbacks>> = LazyLock::new(Mutex::default);
    let own = bundled(bold);
    if has(own, letter) {
        Some(own.clone())
    } else {
        FALLBACKS.lock().unwrap_or_else(PoisonError::into_inner).find(letter)
    }
}

pub(super) fn bundled(bold: bool) -> &'static FontArc {
    static FONTS: LazyLock<[FontArc; 2]> = LazyLock::new(|| {
        let files: [&[u8]; 2] =
            [include_bytes!("../../fonts/Inter-Regular.otf"), include_bytes!("../../fonts/Inter-SemiBold.otf")];
        files.map(|bytes| FontArc::try_from_slice(bytes).expect("the bundled font"))
    });
    &FONTS[usize::from(bold)]
}

impl Fallbacks {
    fn find(&mut self, letter: char) -> Option<FontArc> {
        if !self.loaded.iter().any(|font| has(font, letter)) && !self.in_no_font.contains(&letter) {
            match self.load(letter) {
                Some(font) => self.loaded.push(font),
                None => drop(self.in_no_font.insert(letter)),
            }
        }
        self.loaded.iter().find(|font| has(font, letter)).cloned()
    }

    fn load(&mut self, letter: char) -> Option<FontArc> {
        let system = self.system.get_or_insert_with(|| {
            let mut system = fontdb::Database::new();
            system.load_system_fonts();
            system
        });
        // Upright, of normal weight and without serifs, like ours, where there is a choice.
        let mut faces: Vec<_> = system.faces().filter(|face| !face.post_script_name.contains("LastResort")).collect();
        faces.sort_by_key(|face| {
            let name = &face.post_script_name;
            (face.style != fontdb::Style::Normal, face.weight.0.abs_diff(400), !name.contains("Sans"), name)
        });
        let if_it_draws = |bytes: &[u8], index| {
            let font = FontRef::try_from_slice_and_index(bytes, index).ok().filter(|font| has(font, letter))?;
            // A colour emoji has no outline.
            let draws = letter.is_whitespace() || font.outline(font.glyph_id(letter)).is_some();
            FontVec::try_from_vec_and_index(draws.then(|| bytes.to_vec())?, index).ok()
        };
        faces.iter().find_map(|face| system.with_face_data(face.id, if_it_draws)?).map(FontArc::new)
    }
}

fn has(font: &impl Font, letter: char) -> bool {
    font.glyph_id(letter).0 != 0
}
