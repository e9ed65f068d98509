//! Vectors of 16 bytes, in whatever the target always has: SSE2, NEON or plain arrays.

use wide::{u8x16, u16x8};

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Simd for Portable {
    type Vector = u8x16;
    type Table = u8x16;
    const SLOTS: usize = 16;
    const BYTES: usize = 16;
    const ACCUMULATORS: usize = 8;
    const SHUFFLES: bool = cfg!(any(target_feature = "ssse3", target_arch = "aarch64"));

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> u8x16 {
        u8x16::splat(byte)
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> u8x16 {
        bytemuck::pod_read_unaligned(&bytes[..16])
    }

    #[inline(always)]
    fn store(self, vector: u8x16, bytes: &mut [u8]) {
        bytes[..16].copy_from_slice(bytemuck::bytes_of(&vector));
    }

    #[inline(always)]
    fn or(self, a: u8x16, b: u8x16) -> u8x16 {
        a | b
    }

    #[inline(always)]
    fn and(self, a: u8x16, b: u8x16) -> u8x16 {
        a & b
    }

    #[inline(always)]
    fn xor(self, a: u8x16, b: u8x16) -> u8x16 {
        a ^ b
    }

    #[inline(always)]
    fn min(self, a: u8x16, b: u8x16) -> u8x16 {
        a.min(b)
    }

    #[inline(always)]
    fn equal(self, a: u8x16, b: u8x16) -> u64 {
        a.simd_eq(b).to_bitmask().into()
    }

    #[inline(always)]
    fn at_least(self, a: u8x16, b: u8x16) -> u64 {
        self.equal(a.min(b), b)
    }

    #[inline(always)]
    fn table(self, bytes: &[u8]) -> u8x16 {
        self.load(bytes)
    }

    #[inline(always)]
    fn look_up(self, table: u8x16, slots: u8x16) -> u8x16 {
        self.shuffle(table, slots & self.splat(15))
    }

    #[inline(always)]
    fn interleave(self, a: u8x16, b: u8x16) -> [u8x16; 2] {
        [u8x16::unpack_low(a, b), u8x16::unpack_high(a, b)]
    }

    #[inline(always)]
    fn flip(self, vector: u8x16, by: u8) -> u8x16 {
        let mut pairs: u16x8 = bytemuck::cast(vector);
        for (shift, low) in [(1u8, 0x5555), (2, 0x3333), (4, 0x0F0F)] {
            if by & shift != 0 {
                pairs = (pairs >> shift & u16x8::splat(low)) | (pairs & u16x8::splat(low)) << shift;
            }
        }
        bytemuck::cast(pairs)
    }

    #[inline(always)]
    fn one_hot(self, indices: u8x16, plane: u8) -> u8x16 {
        let is = |bits: u8, wanted: u8| (indices & self.splat(bits)).simd_eq(self.splat(wanted));
        // Each bit of the index says in which half of the byte's places its 1 lies.
        let half = |bit: u8, lower: u8| is(bit, bit) ^ self.splat(lower);
        is(!7, 8 * plane) & half(1, 0x55) & half(2, 0x33) & half(4, 0x0F)
    }

    #[inline(always)]
    fn shuffle(self, table: u8x16, places: u8x16) -> u8x16 {
        table.shuffle_zeroing(places)
    }

    #[inline(always)]
    fn bit_rows(self, bytes: &[u8]) -> [u64; 8] {
        let mut rows = [0; 8];
        for lane in (0..64).step_by(16) {
            let mut vector = self.load(&bytes[lane..]);
            for row in rows.iter_mut().rev() {
                *row |= self.at_least(vector, self.splat(128)) << lane;
                vector += vector;
            }
        }
        rows
    }
}
