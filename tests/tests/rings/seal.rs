//! BFV and CKKS, with SEAL as the oracle.

use fastrand::Rng;
use torusdrive::Session;
use torusdrive_seal::{Circuit, Context, Evaluator, Library, Operand, Scheme};
use torusdrive_tests::python;
use torusdrive_workloads::Workload;

use crate::{HEPU, Rig};

const T: u64 = 65537;

/// Asserts that the drive gives what SEAL does, and gives the first 16 slots of each result. CKKS's results must be
/// equal in every word. SEAL's product in BFV rounds less exactly, so there every slot must be.
fn beside_seal(
    session: &mut Session,
    circuit: &Circuit,
    inputs: &[Vec<f64>],
    columns: &[Vec<Vec<f64>>],
) -> Vec<Vec<f64>> {
    let context = circuit.context();
    let mut library = Library::start_with(context, &python()).unwrap();
    let keys = library.keys(circuit.switches()).unwrap();
    let mut make = |form, values: &Vec<f64>| library.make(form, values).unwrap();
    let inputs: Vec<_> =
        circuit.inputs().iter().zip(inputs).map(|(&form, values)| make(form, values)).collect();
    let columns = circuit.columns().iter().zip(columns);
    let columns: Vec<Vec<_>> =
        columns.map(|(&form, rows)| rows.iter().map(|values| make(form, values)).collect()).collect();

    let drive = session.drive().clone();
    let mut evaluator = Evaluator::new(session, circuit, &keys).unwrap();
    inputs.iter().enumerate().for_each(|(number, input)| evaluator.set(number, input).unwrap());
    let store = |(number, rows): (usize, &Vec<Operand>)| {
        evaluator.store_column(number, Session::SCRATCH, rows.iter().cloned().map(Ok))
    };
    let stored: Vec<_> = columns.iter().enumerate().map(store).map(Result::unwrap).collect();
    let (before, ours) = (drive.traffic(), evaluator.run(&stored).unwrap().results);
    // Besides the results, only the program and the store's records cross to the host.
    let result_bytes = 8 * ours.iter().map(|result| result.words().len() as u64).sum::<u64>();
    assert!(drive.traffic().since(&before).bytes < result_bytes + (400 << 10));

    let (theirs, _) = library.evaluate(circuit, &inputs, &columns, 1).unwrap();
    assert_eq!(ours.len(), theirs.len());
    let decrypt = |(ours, theirs): (&Operand, &Operand)| {
        let slots = library.decrypt(ours, context.slots()).unwrap();
        assert!(context.scheme() != Scheme::Ckks || ours.words() == theirs.words());
        assert!(
            context.scheme() == Scheme::Ckks || slots == library.decrypt(theirs, context.slots()).unwrap()
        );
        assert!((ours.form().scale / theirs.form().scale - 1.0).abs() < 1e-12);
        slots[..16].to_vec()
    };
    ours.iter().zip(&theirs).map(decrypt).collect()
}

/// For x and y and the plaintext p: x + y, x - y, x·y unrelinearized, x·y - x·p rescaled, that squared, x rotated
/// both ways, and x·p - x·y with three parts.
fn every_operation(context: &Context, scale: f64) -> Circuit {
    let (mut c, fresh) = (Circuit::new(context), context.fresh(scale));
    let [x, y, p] = [fresh, fresh, fresh.plain(scale)].map(|form| c.input(form).unwrap());
    let (product, scaled) = (c.multiply(x, y).unwrap(), c.multiply(x, p).unwrap());
    let lower =
        c.relinearize(product).and_then(|a| c.subtract(a, scaled)).and_then(|a| c.rescale(a)).unwrap();
    let square = c.multiply(lower, lower).and_then(|a| c.relinearize(a));
    let results = [
        c.add(x, y),
        c.subtract(x, y),
        Ok(product),
        Ok(lower),
        square,
        c.rotate(x, 3),
        c.rotate(x, -1),
        c.subtract(scaled, product),
    ];
    results.into_iter().for_each(|result| c.output(result.unwrap()).unwrap());
    c
}

fn in_the_clear([x, y, p]: &[Vec<f64>; 3], i: usize) -> [f64; 8] {
    let lower = x[i] * (y[i] - p[i]);
    [x[i] + y[i], x[i] - y[i], x[i] * y[i], lower, lower * lower, x[(i + 3) % 16], x[(i + 15) % 16], -lower]
}

#[test]
fn seal_decrypts_the_drives_bfv_exactly() {
    let (mut rig, mut random) = (Rig::new(HEPU, &[]), Rng::with_seed(1));
    for lengths in [&[43, 43, 44, 44, 44][..], &[60, 50, 48, 60]] {
        let context = Context::new(Scheme::Bfv(T), 8192, lengths).unwrap();
        let values = [(); 3].map(|()| (0..16).map(|_| random.u16(..8192).into()).collect());
        let results = beside_seal(&mut rig.session, &every_operation(&context, 1.0), &values, &[]);
        for slot in 0..16 {
            let expected = in_the_clear(&values, slot).map(|value| value.rem_euclid(T as f64));
            assert_eq!(results.iter().map(|result| result[slot]).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn the_drives_ckks_equals_seals_in_every_word_also_on_the_rtl() {
    let mut random = Rng::with_seed(2);
    for (fidelity, size, lengths, scale) in
        [("lockstep", 8192, &[60, 40, 40, 60][..], 40), ("rtl", 4096, &[27, 22, 22, 38], 22)]
    {
        let context = Context::new(Scheme::Ckks, size, lengths).unwrap();
        let values = [(); 3].map(|()| (0..16).map(|_| 2.0 * random.f64() - 1.0).collect());
        let mut rig = Rig::new(HEPU, &["--fidelity", fidelity]);
        let results =
            beside_seal(&mut rig.session, &every_operation(&context, 2f64.powi(scale)), &values, &[]);
        for slot in 0..16 {
            let errors = results
                .iter()
                .zip(in_the_clear(&values, slot))
                .map(|(result, clear)| (result[slot] - clear).abs());
            assert!(errors.fold(0.0, f64::max) < if scale == 40 { 1e-4 } else { 0.05 });
        }
    }
}

#[test]
fn the_workloads_give_what_seal_does_and_their_columns_stay_on_the_drive() {
    let mut rig = Rig::new(HEPU, &[]);
    for workload in Workload::ALL {
        let task = workload.sample(3).unwrap();
        let results = beside_seal(&mut rig.session, &task.circuit, &task.inputs, &task.columns);
        assert_eq!(
            results.len(),
            if matches!(workload, Workload::Testing | Workload::Mnist) { 3 } else { 1 }
        );
    }
}

#[test]
fn circuits_refuse_what_seal_would() {
    let context = Context::new(Scheme::Ckks, 4096, &[40, 20, 40]).unwrap();
    let (mut c, fresh) = (Circuit::new(&context), context.fresh(2f64.powi(20)));
    let (x, row) = (c.input(fresh).unwrap(), c.column(fresh).unwrap());
    let (square, sum, low) = (c.multiply(x, x).unwrap(), c.sum_rows(row).unwrap(), c.narrow(x, 1).unwrap());
    for (error, cause) in [
        (c.add(square, x), "scales"),
        (c.add(x, low), "2 moduli, and the other 1"),
        (c.multiply(square, x), "relinearized"),
        (c.multiply(low, low), "does not fit"),
        (c.rescale(low), "two moduli"),
        (c.rotate(square, 1), "two parts"),
        (c.add(row, sum), "sum of all rows"),
    ] {
        assert!(error.as_ref().unwrap_err().to_string().contains(cause), "{error:?}");
    }
    let insecure = Context::new(Scheme::Ckks, 1024, &[40, 40]).unwrap();
    assert!(Library::start_with(&insecure, &python()).err().unwrap().to_string().contains("security"));
    assert!(
        Library::start_with(&context, "/bin/false".as_ref())
            .err()
            .unwrap()
            .to_string()
            .contains("pip install tenseal")
    );
}
