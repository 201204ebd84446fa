//! A perceptron with two inputs, one hidden layer, one linear output and direct links from inputs to output.

use std::f64::consts::PI;

use nalgebra::SVector;

use super::{MixedPair, direction};

const HIDDEN: usize = 6;
/// Two direct links, then for each hidden unit its output weight, two input weights and a bias.
pub const WEIGHTS: usize = 2 + 4 * HIDDEN;

pub type MlpWeights = SVector<f64, WEIGHTS>;

#[derive(Clone, Copy)]
pub struct Mlp(pub MlpWeights);

impl Mlp {
    /// The linear map `row`, with silent hidden units fanned out over inputs of unit variance.
    pub fn linear(row: MixedPair) -> Self {
        let units = (0..HIDDEN).flat_map(|unit| {
            let input = 0.6 * direction(unit as f64 * PI / HIDDEN as f64);
            [0.0, input.x, input.y, if unit % 2 == 0 { 0.7 } else { -0.7 }]
        });
        Self(MlpWeights::from_iterator([row.x, row.y].into_iter().chain(units)))
    }

    pub fn output(&self, input: MixedPair) -> f64 {
        let hidden: f64 = self.units().map(|unit| unit[0] * activation(unit, input)).sum();
        self.0[0] * input.x + self.0[1] * input.y + hidden
    }

    /// The derivative of the output by each weight.
    pub fn gradient(&self, input: MixedPair) -> MlpWeights {
        let units = self.units().flat_map(|unit| {
            let active = activation(unit, input);
            let flatness = 1.0 - active * active;
            let slope = unit[0] * flatness * flatness.sqrt();
            [active, slope * input.x, slope * input.y, slope]
        });
        MlpWeights::from_iterator([input.x, input.y].into_iter().chain(units))
    }

    fn units(&self) -> impl Iterator<Item = &[f64; 4]> {
        self.0.as_slice()[2..].as_chunks().0.iter()
    }
}

/// An algebraic sigmoid, several times cheaper than tanh.
fn activation([_, x, y, bias]: &[f64; 4], input: MixedPair) -> f64 {
    let sum = x * input.x + y * input.y + bias;
    sum / (1.0 + sum * sum).sqrt()
}
