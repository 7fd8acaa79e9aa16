//! Has the C++ compiler check this crate's numbers against `systemc/protocol/wire.h`.

use std::process;

use crate::{command, key_set, *};

/// `SOME_NAME`, `some_name` and `SomeName` all become `kSomeName`.
fn constant(name: &str) -> String {
    let shouting = name == name.to_uppercase();
    let word = |word: &str| {
        let rest = if shouting { word[1..].to_lowercase() } else { word[1..].to_owned() };
        word[..1].to_uppercase() + &rest
    };
    format!("k{}", name.split('_').map(word).collect::<String>())
}

fn claims() -> Vec<(String, u64)> {
    let mut claims = Vec::new();
    let mut claim = |expression: &str, value: u64| claims.push((expression.to_owned(), value));

    macro_rules! layouts {
        ($($name:ident)*) => {$(
            claim(concat!("sizeof(", stringify!($name), ")"), size_of::<raw::$name>() as u64);
            for (field, offset) in raw::$name::FIELDS {
                let field = field.trim_start_matches("r#");
                claim(&format!("offsetof({}, {field})", stringify!($name)), *offset as u64);
            }
        )*};
    }
    layouts!(Superblock KeySet Descriptor Extent InstructionHeader Capabilities Counters Prices Fault StoredResult);
    layouts!(CachedRegister CachedExtent);

    claim("kVersion", VERSION.into());
    claim("kBlockBytes", BLOCK_BYTES as u64);
    claim("kMetadataBytes", METADATA_BYTES as u64);
    claim("kMaxClusterBytes", MAX_CLUSTER_BYTES.into());
    claim("kInterceptFlag", command::INTERCEPT_FLAG.into());
    claim("kCheckFlag", command::CHECK_FLAG.into());
    claim("kFlagPaced", raw::FLAG_PACED.into());
    claim("kFlagPaperBoard", raw::FLAG_PAPER_BOARD.into());
    claim("kFlagTraced", raw::FLAG_TRACED.into());
    claim("kFlagVendorClock", raw::FLAG_VENDOR_CLOCK.into());
    claim("kFlagVendorPower", raw::FLAG_VENDOR_POWER.into());
    claim("kFlagSoc", raw::FLAG_SOC.into());
    claim("kFlagVolatile", raw::FLAG_VOLATILE.into());
    claim("kNttModulus", NTT_MODULUS);
    claim("kFhewModulus", FHEW_MODULUS.into());
    claim("kSchemeFhew", key_set::SCHEME_FHEW.into());
    claim("kRotationUnit", key_set::ROTATION_UNIT.into());
    claim("kRotationFhew", key_set::ROTATION_FHEW.into());
    claim("kSwitchToFhew", key_set::SWITCH_TO_FHEW.into());
    claim("kSchemeTfhe", key_set::SCHEME_TFHE.into());
    claim("kBknttId", DataId::BKNTT.0.into());
    claim("kKskId", DataId::KSK.0.into());
    claim("kPrvKskNttId", DataId::PRVKSKNTT.0.into());
    claim("kUnpackNttId", DataId::UNPACKNTT.0.into());
    claim("kPackKskId", DataId::PACKKSK.0.into());
    claim("kMaxSelectors", Instruction::MAX_SELECTORS.into());
    claim("kMaxSelectorsAtOnce", Instruction::MAX_SELECTORS_AT_ONCE.into());
    for (name, magic) in [
        ("Superblock", &raw::SUPERBLOCK_MAGIC[..]),
        ("Descriptor", &raw::DESCRIPTOR_MAGIC),
        ("Capabilities", &raw::CAPABILITIES_MAGIC),
    ] {
        claim(&format!("k{name}Magic == {:?}", raw::text(magic)), 1);
    }
    for (status, name, _) in Status::OF_PROTOCOL {
        claim(&format!("Status::{}", constant(name)), status.0.into());
    }
    for kind in RegisterType::ALL {
        claim(&format!("RegisterType::k{kind:?}"), kind as u64);
    }
    for fidelity in Fidelity::BY_BYTE {
        claim(&format!("Fidelity::k{fidelity:?}"), fidelity as u64);
    }
    for layout in Layout::ALL {
        claim(&format!("kLayout{layout:?}"), layout as u64);
    }
    for page in [LogPage::Capabilities, LogPage::Counters, LogPage::Fault, LogPage::StoredResult] {
        claim(&format!("LogPage::k{page:?}"), page as u64);
    }
    for &feature in Feature::ALL {
        claim(&format!("kFeature{feature:?}"), feature as u64);
    }

    let variant = |debug: String| debug.split(['(', ' ']).next().unwrap().to_owned();
    let r = DataId(0);
    let name = RegisterName { kind: RegisterType::Key, key_id: KeyId(0), data_id: r };
    for scope in [ReleaseScope::Register(name), ReleaseScope::KeySet(KeyId(0)), ReleaseScope::All] {
        claim(
            &format!("ReleaseScope::k{}", variant(format!("{scope:?}"))),
            Command::release(scope).cdw14.into(),
        );
    }
    claim("kMaxModuli", Instruction::MAX_MODULI as u64);
    let (extent, program) = (Extent { lba: Lba(0), blocks: 1 }, ProgramName::default());
    for (name, command) in [
        ("Write", Command::write(extent)),
        ("Read", Command::read(extent)),
        ("Release", Command::release(ReleaseScope::All)),
        ("Load", Command::load(1)),
        ("Execute", Command::execute(Mode::Once, program, 1, 1)),
        ("ExecuteRead", Command::execute_read(program, 4)),
        ("Query", Command::query(name)),
        ("Prices", Command::prices(&KeySet::torus64(16, 1, 9, (23, 1), (4, 4)))),
        ("RingPrices", Command::ring_prices(program, 1)),
        ("FindCached", Command::find_cached(CachedName { key: 0, data_id: r })),
        ("WriteCached", Command::write_cached(CachedName { key: 0, data_id: r }, 1)),
    ] {
        claim(&format!("Opcode::k{name}"), command.opcode.into());
    }
    for mode in [Mode::Once, Mode::Scan] {
        claim(&format!("kMode{mode:?}"), Command::execute(mode, program, 1, 1).cdw14.into());
    }
    claims
}

fn compile(claims: &[(String, u64)]) -> process::Output {
    let mut source =
        String::from("#include \"systemc/protocol/wire.h\"\nusing namespace torusdrive::wire;\n");
    for (expression, value) in claims {
        source += &format!("static_assert(static_cast<uint64_t>({expression}) == {value}ULL);\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("claims.cc");
    std::fs::write(&path, source).unwrap();
    let top = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
    process::Command::new("c++").args(["-std=c++17", "-fsyntax-only", "-I", top]).arg(path).output().unwrap()
}

#[test]
fn every_number_equals_the_cpp_header() {
    let output = compile(&claims());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_wrong_number_is_noticed() {
    assert!(!compile(&[("kBlockBytes".to_owned(), 512)]).status.success());
}
