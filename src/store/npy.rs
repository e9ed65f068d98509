//! The header of a NumPy `.npy` file, format 1.0.

/// The header for an array in C order. `descr` is a Python literal, such as `'<u2'` with its quotes.
pub fn header(descr: &str, shape: &[u64]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let fields = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}");
    // The data must start at a multiple of 64 bytes, after a newline.
    let before = MAGIC.len() + 2;
    let length = (before + fields.len() + 1).next_multiple_of(64) - before;
    let padded = format!("{fields:0$}\n", length - 1);
    [MAGIC, &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}
