//! The few vector operations that the sieve and the proof need, and the choice among CPUs.
//!
//! Kernels are written once, in safe code, over `Simd`. A value of a `Simd` type exists only on a CPU that has its
//! instructions, which is what makes its methods safe.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;
#[cfg(test)]
pub mod wide_model;

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use memmap2::MmapMut;
use wide::u8x16;

/// Bytes in the widest vector.
pub const WIDEST: usize = 64;
/// Bytes in the largest table.
pub const MAX_SLOTS: usize = 128;

/// Operations on vectors of bytes. Each is to be inlined into a closure passed to `enter`.
pub trait Simd: Copy {
    type Vector: Copy;
    /// Bytes to look up, in registers.
    type Table: Copy;
    /// Bytes in a table: 16 or 128.
    const SLOTS: usize;
    /// Bytes in a vector: 16, 32 or 64.
    const BYTES: usize;
    /// How many vectors can stay in registers through a loop: 8 or 16.
    const ACCUMULATORS: usize;
    /// Whether `shuffle` is one instruction.
    const SHUFFLES: bool = true;

    /// Calls `work` with these instructions enabled.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, byte: u8) -> Self::Vector;
    /// The first `BYTES` bytes.
    fn load(self, bytes: &[u8]) -> Self::Vector;
    fn store(self, vector: Self::Vector, bytes: &mut [u8]);
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A bit for each byte that is equal.
    fn equal(self, a: Self::Vector, b: Self::Vector) -> u64;
    /// A bit for each byte of `a` that is at least that of `b`.
    fn at_least(self, a: Self::Vector, b: Self::Vector) -> u64;
    /// The first `SLOTS` bytes.
    fn table(self, bytes: &[u8]) -> Self::Table;
    /// The byte of `table` at each of `slots`, modulo `SLOTS`. They are below `MAX_SLOTS`.
    fn look_up(self, table: Self::Table, slots: Self::Vector) -> Self::Vector;
    /// Within each 16 bytes, the first eight of `a` and of `b` by turns, and the last eight.
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// Moves bit b of every byte to bit `b ^ by`, where `by` is below 8.
    fn flip(self, vector: Self::Vector, by: u8) -> Self::Vector;
    /// `1 << (index % 8)` for each byte `index` with `index / 8 == plane`, and otherwise 0.
    fn one_hot(self, indices: Self::Vector, plane: u8) -> Self::Vector;
    /// The byte of `table` at each place below 16, and 0 for each from 128 on.
    fn shuffle(self, table: u8x16, places: u8x16) -> u8x16;
    /// For each b, the word that holds bit b of each of the first 64 bytes.
    fn bit_rows(self, bytes: &[u8]) -> [u64; 8];

    /// A bit for each of `values` that is not in a set of bits, if these instructions can look that up.
    #[inline(always)]
    fn absent(self, _set: &[[u64; 16]], _values: &[u16; 32]) -> Option<u32> {
        None
    }

    /// The `N` vectors from `bytes[at]`, by number and in order. `bytes` must go on for one vector more.
    #[inline(always)]
    fn run<const N: usize>(self, bytes: &[u8], at: usize) -> impl FnMut(usize) -> Self::Vector {
        let run = &bytes[at..at + N * Self::BYTES];
        #[inline(always)]
        move |i| self.load(&run[i * Self::BYTES..])
    }
}

/// ORs into `sums` the run of vectors at each offset. This is the inner loop of both the sieve and the proof.
#[inline(always)]
pub fn or_runs<S: Simd, const N: usize>(simd: S, sums: &mut [S::Vector; N], bytes: &[u8], offsets: &[u32]) {
    // Two at a time, since some CPUs OR three vectors in one instruction.
    let (pairs, odd) = offsets.as_chunks();
    for &[a, b] in pairs {
        let (mut a, mut b) = (simd.run::<N>(bytes, a as usize), simd.run::<N>(bytes, b as usize));
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = simd.or(*sum, simd.or(a(i), b(i)));
        }
    }
    if let &[a] = odd {
        let mut a = simd.run::<N>(bytes, a as usize);
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = simd.or(*sum, a(i));
        }
    }
}

/// The places of the bits that are set, in order.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let bit = word.trailing_zeros() as usize;
        word &= word - 1;
        bit
    })
}

/// The vector instructions in use.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
}

impl Kernel {
    /// Every kernel that this CPU runs, the fastest last.
    pub fn available() -> Vec<Self> {
        let kernels = [Self::Portable(portable::Portable)].into_iter();
        #[cfg(target_arch = "x86_64")]
        let kernels = kernels.chain(avx2::Avx2::new().map(Self::Avx2)).chain(avx512::Avx512::new().map(Self::Avx512));
        kernels.collect()
    }

    /// The same for a test, which says what it must skip.
    #[cfg(test)]
    pub fn to_test() -> Vec<Self> {
        static SAID: std::sync::Once = std::sync::Once::new();
        let kernels = Self::available();
        SAID.call_once(|| {
            for name in ["avx2", "avx512"].iter().filter(|&&name| kernels.iter().all(|kernel| kernel.name() != name)) {
                crate::note!("SKIPPED the tests of the {name} kernel: this CPU lacks it");
            }
        });
        kernels
    }

    /// The fastest kernel, or the available one that `NIMSIEVE_KERNEL` names.
    pub fn detect() -> Self {
        static CHOSEN: OnceLock<Kernel> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let (kernels, named) = (Self::available(), std::env::var("NIMSIEVE_KERNEL").unwrap_or_default());
            *kernels.iter().find(|kernel| kernel.name() == named).unwrap_or(&kernels[kernels.len() - 1])
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
        }
    }
}

/// Compiles `$work` once for each kernel, and runs it with `$simd` bound to the one in use.
macro_rules! with_simd {
    ($kernel:expr, |$simd:pat_param| $work:expr) => {{
        use $crate::sieve::kernel::{Kernel, Simd};
        match $kernel {
            Kernel::Portable(simd) => with_simd!(@enter simd, $simd, $work),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2(simd) => with_simd!(@enter simd, $simd, $work),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512(simd) => with_simd!(@enter simd, $simd, $work),
        }
    }};
    (@enter $token:ident, $simd:pat_param, $work:expr) => {{
        let $simd = $token;
        Simd::enter($token, #[inline(always)] || $work)
    }};
}
pub(crate) use with_simd;

/// Memory for the tables that the kernels load from.
const HUGE_PAGE: usize = 2 << 20;

/// Zeroed bytes that start on a cache line.
pub struct Aligned {
    pages: MmapMut,
    start: usize,
}

impl Aligned {
    /// At least `len` bytes. A large table is read all over, so it asks for huge pages.
    pub fn zeroed(len: usize) -> Self {
        let alignment = if len > HUGE_PAGE / 4 { HUGE_PAGE } else { WIDEST };
        let pages = MmapMut::map_anon(len.next_multiple_of(alignment) + alignment).expect("out of memory");
        #[cfg(target_os = "linux")]
        if alignment == HUGE_PAGE {
            let _ = pages.advise(memmap2::Advice::HugePage);
        }
        Self { start: pages.as_ptr().addr().wrapping_neg() % alignment, pages }
    }

    /// A distance between rows of at least `len` bytes that spreads them over the sets of a cache.
    pub fn stride(len: usize) -> usize {
        len.next_multiple_of(4096) + 17 * WIDEST
    }
}

impl Deref for Aligned {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.pages[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check<S: Simd>(simd: S, bytes: &[u8], at: usize, by: u8) {
        let bytes_of = |vector| {
            let mut bytes = vec![0; S::BYTES];
            simd.store(vector, &mut bytes);
            bytes
        };
        let (a, b) = (&bytes[..S::BYTES], &bytes[at..][..S::BYTES]);
        let (x, y) = (simd.load(a), simd.load(b));
        let each = |byte: &dyn Fn(usize) -> u8| (0..S::BYTES).map(byte).collect::<Vec<_>>();
        let bits = |test: &dyn Fn(usize) -> bool| (0..S::BYTES).map(|i| u64::from(test(i)) << i).sum::<u64>();
        assert_eq!(bytes_of(simd.and(x, y)), each(&|i| a[i] & b[i]));
        assert_eq!(bytes_of(simd.xor(x, y)), each(&|i| a[i] ^ b[i]));
        assert_eq!(bytes_of(simd.min(x, y)), each(&|i| a[i].min(b[i])));
        assert_eq!(simd.equal(x, simd.splat(b[0])), bits(&|i| a[i] == b[0]));
        assert_eq!(simd.at_least(x, y), bits(&|i| a[i] >= b[i]));
        let slots = simd.and(y, simd.splat(MAX_SLOTS as u8 - 1));
        assert_eq!(bytes_of(simd.look_up(simd.table(bytes), slots)), each(&|i| bytes[usize::from(b[i]) % S::SLOTS]));
        for (half, mixed) in simd.interleave(x, y).into_iter().enumerate() {
            assert_eq!(bytes_of(mixed), each(&|i| [a, b][i % 2][i / 16 * 16 + 8 * half + i % 16 / 2]));
        }
        assert_eq!(bytes_of(simd.flip(x, by)), each(&|i| (0..8).map(|bit| (a[i] >> bit & 1) << (bit ^ by)).sum()));
        assert_eq!(bytes_of(simd.one_hot(x, b[0] / 8)), each(&|i| u8::from(a[i] / 8 == b[0] / 8) << (a[i] % 8)));
        let (table, places) = (std::array::from_fn(|i| a[i]), std::array::from_fn(|i| b[i] & 0x8F));
        let shuffled = places.map(|place| table.get(usize::from(place)).copied().unwrap_or(0));
        assert_eq!(simd.shuffle(u8x16::new(table), u8x16::new(places)).to_array(), shuffled);
        for (bit, row) in simd.bit_rows(&bytes[at..]).into_iter().enumerate() {
            assert_eq!(row, (0..64).map(|i| u64::from(bytes[at + i] >> bit & 1) << i).sum::<u64>());
        }
        let (set, values) = (
            bytemuck::pod_collect_to_vec::<_, [u64; 16]>(&bytes[..384]),
            std::array::from_fn(|i| 12 * u16::from(bytes[at + i]) + u16::from(by)),
        );
        if let Some(absent) = simd.absent(&set, &values) {
            assert_eq!(
                absent,
                (0..32).map(|i| u32::from(!bytes[usize::from(values[i] / 8)] >> (values[i] % 8) & 1) << i).sum::<u32>()
            );
        }
        let mut sums = [x; 8];
        or_runs(simd, &mut sums, bytes, &[at as u32, 3, 65]);
        for (run, sum) in sums.into_iter().enumerate() {
            assert_eq!(
                bytes_of(sum),
                each(&|i| [at, 3, 65].iter().fold(a[i], |sum, at| sum | bytes[at + run * S::BYTES + i]))
            );
        }
    }

    proptest! {
        #[test]
        fn every_kernel_does_what_the_trait_says(bytes in prop::collection::vec(any::<u8>(), 768), at in 0..130usize, by in 0..8u8) {
            for kernel in Kernel::to_test() {
                with_simd!(kernel, |simd| check(simd, &bytes, at, by));
            }
        }
    }
}
