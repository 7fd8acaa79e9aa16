//! A model of the network between a host and its drives.

use std::str::FromStr;

/// One switch, with a link to the host and one to each drive. The defaults are assumed, not measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// Each drive's link.
    pub drive_gigabits_per_second: f64,
    /// The host's link, which all the drives share.
    pub host_gigabits_per_second: f64,
    /// From the host to a drive and back.
    pub round_trip_microseconds: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            drive_gigabits_per_second: 25.0,
            host_gigabits_per_second: 100.0,
            round_trip_microseconds: 20.0,
        }
    }
}

impl Network {
    /// What the network adds to one drive's device time while so many work. Nothing overlaps, a command takes the
    /// two round trips of a large Write, and the drive never gets more than its even share of the host's link.
    pub(crate) fn seconds(&self, drives: u64, commands: u64, bytes: u64) -> f64 {
        let gigabits = self.drive_gigabits_per_second.min(self.host_gigabits_per_second / drives as f64);
        commands as f64 * 2e-6 * self.round_trip_microseconds + bytes as f64 * 8e-9 / gigabits
    }
}

impl FromStr for Network {
    type Err = &'static str;

    /// From the three fields, with commas between them.
    fn from_str(text: &str) -> Result<Self, &'static str> {
        let number = |text: &str| text.trim().parse().ok().filter(|number| (1e-6..=1e9).contains(number));
        match text.split(',').map(number).collect::<Vec<_>>()[..] {
            [Some(drive), Some(host), Some(round_trip)] => Ok(Self {
                drive_gigabits_per_second: drive,
                host_gigabits_per_second: host,
                round_trip_microseconds: round_trip,
            }),
            _ => Err(
                "it takes three positive numbers, as in 25,100,20: a drive's Gb/s, the host's, and a round trip's µs",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slower_of_a_drives_link_and_its_share_of_the_hosts_counts() {
        let network: Network = "8, 32, 50".parse().unwrap();
        for (drives, expected) in [(1, 3.1), (4, 3.1), (8, 6.1)] {
            assert!((network.seconds(drives, 1000, 3_000_000_000) - expected).abs() < 1e-9);
        }
        assert!(
            ["", "1,2", "1,2,0", "1,nan,3", "1,2,3,4"].iter().all(|text| text.parse::<Network>().is_err())
        );
    }
}
