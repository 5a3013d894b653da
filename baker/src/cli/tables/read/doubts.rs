//! What is read in the usual way, but may have been meant otherwise.

/// Fewer rows than this may well count from zero by chance.
const LEAST_COUNTED_ROWS: u64 = 3;

#[derive(Default)]
pub struct Doubts {
    /// Rows of empty cells between rows of data: a spreadsheet's gap, or pandas' row of NaNs.
    pub hollow_rows: u64,
    /// Named columns that are not read, while an optional one is absent.
    pub ignored_columns: Vec<String>,
    /// While the first of unnamed columns has been 0, 1, 2 and so on: for how many rows.
    pub counted_rows: Option<u64>,
}

impl Doubts {
    pub fn see_row(&mut self, first_value: f64) {
        self.counted_rows = self.counted_rows.filter(|&rows| rows as f64 == first_value).map(|rows| rows + 1);
    }

    pub fn in_words(&self) -> impl Iterator<Item = String> {
        let Doubts { hollow_rows, ignored_columns, counted_rows } = self;
        let hollow = (*hollow_rows > 0).then(|| {
            format!(
                "rows of empty cells were skipped, {hollow_rows} in all; for NaNs, give pandas na_rep=\"nan\""
            )
        });
        let ignored =
            (!ignored_columns.is_empty()).then(|| format!("these columns are ignored: {ignored_columns:?}"));
        let counted = (*counted_rows >= Some(LEAST_COUNTED_ROWS)).then(|| {
            "the first column counts the rows; if it is an index, add a header that names the others".into()
        });
        [hollow, ignored, counted].into_iter().flatten()
    }
}
