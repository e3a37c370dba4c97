//! Builds an ONNX graph an operation at a time. A value is known by its name.

use super::messages::*;
use ndarray::{ArrayView, arr0};

impl Graph {
    pub fn constant<D: ndarray::Dimension>(&mut self, values: ArrayView<'_, f32, D>) -> String {
        let dims = values.shape().iter().map(|&length| length as i64).collect();
        self.keep(Tensor { dims, data_type: FLOAT, float_data: values.iter().copied().collect(), ..Tensor::default() })
    }

    pub fn number(&mut self, value: f32) -> String {
        self.constant(arr0(value).view())
    }

    pub fn integers(&mut self, values: &[i64]) -> String {
        self.keep(Tensor {
            dims: vec![values.len() as i64],
            data_type: INT64,
            int64_data: values.into(),
            ..Tensor::default()
        })
    }

    pub fn apply(&mut self, operation: &str, inputs: &[&str]) -> String {
        self.apply_with(operation, inputs, &[])
    }

    /// An attribute with one number is a number, and otherwise a list.
    pub fn apply_with(&mut self, operation: &str, inputs: &[&str], attributes: &[(&str, &[i64])]) -> String {
        let attribute = |&(name, values): &(&str, &[i64])| match values {
            [value] => Attribute { name: name.into(), i: Some(*value), ints: Vec::new(), kind: INT },
            _ => Attribute { name: name.into(), i: None, ints: values.into(), kind: INTS },
        };
        let output = format!("{}_{}", operation.to_lowercase(), self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![output.clone()],
            op_type: operation.into(),
            attribute: attributes.iter().map(attribute).collect(),
        });
        output
    }

    fn keep(&mut self, tensor: Tensor) -> String {
        let name = format!("constant_{}", self.initializer.len());
        self.initializer.push(Tensor { name: name.clone(), ..tensor });
        name
    }
}

/// Any number of arrays of floats with this shape.
pub fn batch_of(name: &str, shape: &[usize]) -> ValueInfo {
    let any = Dimension { dim_value: None, dim_param: Some("N".into()) };
    let fixed = shape.iter().map(|&length| Dimension { dim_value: Some(length as i64), dim_param: None });
    let tensor_type =
        TensorType { elem_type: FLOAT, shape: Some(Shape { dim: [any].into_iter().chain(fixed).collect() }) };
    ValueInfo { name: name.into(), kind: Some(Type { tensor_type: Some(tensor_type) }) }
}
