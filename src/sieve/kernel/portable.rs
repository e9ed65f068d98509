//! Vectors as plain arrays, which the compiler maps to whatever the target always has.

use std::array::from_fn;

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Simd for Portable {
    type Vector = [u8; 16];
    const BYTES: usize = 16;
    const ACCUMULATORS: usize = 8;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> [u8; 16] {
        [byte; 16]
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> [u8; 16] {
        bytemuck::pod_read_unaligned(&bytes[..16])
    }

    #[inline(always)]
    fn store(self, vector: [u8; 16], bytes: &mut [u8]) {
        bytes[..16].copy_from_slice(&vector);
    }

    #[inline(always)]
    fn or(self, a: [u8; 16], b: [u8; 16]) -> [u8; 16] {
        from_fn(|i| a[i] | b[i])
    }

    #[inline(always)]
    fn xor(self, a: [u8; 16], b: [u8; 16]) -> [u8; 16] {
        from_fn(|i| a[i] ^ b[i])
    }

    #[inline(always)]
    fn min(self, a: [u8; 16], b: [u8; 16]) -> [u8; 16] {
        from_fn(|i| a[i].min(b[i]))
    }

    #[inline(always)]
    fn equal(self, a: [u8; 16], b: [u8; 16]) -> u64 {
        gather_bits(from_fn(|i| u8::from(a[i] == b[i])))
    }

    #[inline(always)]
    fn at_least(self, a: [u8; 16], b: [u8; 16]) -> u64 {
        gather_bits(from_fn(|i| u8::from(a[i] >= b[i])))
    }

    #[inline(always)]
    fn flip(self, mut vector: [u8; 16], by: u8) -> [u8; 16] {
        for (shift, low) in [(1, 0x55), (2, 0x33), (4, 0x0F)] {
            if by & shift != 0 {
                vector = from_fn(|i| (vector[i] >> shift & low) | (vector[i] & low) << shift);
            }
        }
        vector
    }

    #[inline(always)]
    fn one_hot(self, indices: [u8; 16], plane: u8) -> [u8; 16] {
        from_fn(|i| u8::from(indices[i] / 8 == plane) << (indices[i] % 8))
    }

    #[inline(always)]
    fn interleave(self, a: [u8; 16], b: [u8; 16]) -> [[u8; 16]; 2] {
        from_fn(|half| from_fn(|i| if i % 2 == 0 { a } else { b }[8 * half + i / 2]))
    }
}

/// Packs bytes that are 0 or 1. The product adds each into its own place in the top byte.
#[inline(always)]
fn gather_bits(flags: [u8; 16]) -> u64 {
    let [low, high] = bytemuck::cast::<_, [u64; 2]>(flags).map(|eight| eight.wrapping_mul(0x0102_0408_1020_4080) >> 56);
    low | high << 8
}
