//! What `mpirun` or `srun` says about this process, read before MPI starts.

use crate::{Error, Result};

/// The variables that hold the size and the rank, launcher by launcher. `SLURM_NTASKS` is absent on purpose: a lone
/// process in a batch script sees it too.
const VARIABLES: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
];

/// A launch as its launcher describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub rank: usize,
    /// PMIx alone names a rank and no size.
    pub size: Option<usize>,
}

impl Launch {
    /// The launch that started this process, if any did.
    pub fn detect() -> Option<Self> {
        Self::from_variables(|name| std::env::var(name).ok()?.parse().ok())
    }

    fn from_variables(number: impl Fn(&str) -> Option<usize>) -> Option<Self> {
        VARIABLES
            .iter()
            .find_map(|(size, rank)| Some(Self { size: Some(number(size)?), rank: number(rank).unwrap_or(0) }))
            .or_else(|| Some(Self { size: None, rank: number("PMIX_RANK")? }))
    }

    /// Refuses a launch whose ranks cannot see each other: each would run the whole job in the same directory.
    pub fn check(self, world: usize) -> Result<()> {
        if self.size.map_or(self.rank < world, |size| size == world) {
            return Ok(());
        }
        let started = self.size.map_or("several".into(), |size| size.to_string());
        Err(Error::Usage(if cfg!(feature = "mpi") {
            format!(
                "the launcher started {started} ranks, but MPI sees {world}: nimsieve was built with another MPI. Use \
                 that MPI's mpirun, give srun --mpi=pmix (Open MPI) or --mpi=pmi2 (MPICH), or build again with this one"
            )
        } else {
            format!(
                "the launcher started {started} ranks, but this nimsieve was built without MPI. Build it with \
                 `cargo build --release --features mpi`, or run one process with --threads"
            )
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(variables: &[(&str, usize)]) -> Option<Launch> {
        Launch::from_variables(|name| variables.iter().find(|(known, _)| *known == name).map(|&(_, number)| number))
    }

    #[test]
    fn a_batch_script_is_no_launcher() {
        assert_eq!(launch(&[("SLURM_NTASKS", 2), ("SLURM_PROCID", 0)]), None);
    }

    #[test]
    fn mpirun_inside_a_slurm_step_has_the_last_word() {
        let variables = [("SLURM_STEP_NUM_TASKS", 2), ("OMPI_COMM_WORLD_SIZE", 8), ("OMPI_COMM_WORLD_RANK", 5)];
        assert_eq!(launch(&variables), Some(Launch { rank: 5, size: Some(8) }));
    }

    #[test]
    fn a_pmix_rank_must_fit_the_world() {
        let launch = launch(&[("PMIX_RANK", 1)]).unwrap();
        assert!(launch.check(1).is_err());
        assert!(launch.check(2).is_ok());
    }
}
