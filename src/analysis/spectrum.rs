//! The spectrum and autocorrelation of a run of values.

use realfft::RealFftPlanner;

use crate::game::Nimber;

/// The longest segment transformed: eight of the slowest waves of Grundy's game.
const SEGMENT: usize = 1 << 18;

pub struct Spectrum {
    /// By cycles a heap, the share of the variance there.
    pub power: Vec<(f64, f64)>,
    /// By lag.
    pub autocorrelation: Vec<f64>,
}

impl Spectrum {
    /// The mean over segments, each padded with as many zeros so that lags do not wrap round. `None` if the values are
    /// too few, or all alike.
    pub fn of(values: &[Nimber]) -> Option<Self> {
        let segment = SEGMENT.min(1 << values.len().checked_ilog2().filter(|&log| log >= 6)?);
        let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len() as f64;
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(2 * segment), planner.plan_fft_inverse(2 * segment));
        let (mut power, mut lines) = (forward.make_output_vec(), forward.make_output_vec());
        for values in values.rchunks_exact(segment) {
            let mut signal: Vec<_> = values.iter().map(|&value| f64::from(value) - mean).collect();
            signal.resize(2 * segment, 0.0);
            forward.process(&mut signal, &mut lines).ok()?;
            power.iter_mut().zip(&lines).for_each(|(power, line)| power.re += line.norm_sqr());
        }
        let total = Some(power.iter().map(|line| line.re).sum::<f64>()).filter(|&total| total > 0.0)?;
        let shares = (0..)
            .zip(&power)
            .skip(1)
            .map(|(at, line)| (f64::from(at) / (2 * segment) as f64, line.re / total))
            .collect();
        let mut sums = inverse.make_output_vec();
        inverse.process(&mut power, &mut sums).ok()?;
        let overlap = |lag: usize| (segment - lag) as f64 / segment as f64;
        Some(Self {
            power: shares,
            autocorrelation: (0..segment / 4).map(|lag| sums[lag] / sums[0] / overlap(lag)).collect(),
        })
    }

    /// The frequency of the strongest line.
    pub fn peak(&self) -> f64 {
        self.power.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |&(frequency, _)| frequency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_of_five_shows_in_both() {
        let values: Vec<_> = [0, 3, 5, 4, 1].into_iter().cycle().take(5000).collect();
        let spectrum = Spectrum::of(&values).unwrap();
        assert!((spectrum.peak() - 0.2).abs() < 0.001);
        assert!((spectrum.autocorrelation[500] - 1.0).abs() < 0.01 && spectrum.autocorrelation[502] < 0.0);
        assert!(Spectrum::of(&[7; 500]).is_none());
    }
}
