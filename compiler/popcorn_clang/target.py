# SPDX-License-Identifier: GPL-2.0
"""The neutral target: one C dialect and one data layout for both ISAs."""

import os

# Where the driver's package, the passes and the libraries are installed.
HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

LLVM_BIN = "/usr/lib/llvm-19/bin"
CLANG = f"{LLVM_BIN}/clang"
LLD = f"{LLVM_BIN}/ld.lld"

# AArch64's ABI gives binary128 for long double. The vendor marks bitcode as ours.
TRIPLE = "aarch64-popcorn-linux-musl"

# What build systems are told. "le64" is GNU's name for no 64-bit CPU in particular.
CPU = "le64"
PUBLIC_TRIPLE = f"{CPU}-popcorn-linux-musl"

ISA_MACROS = """
    __aarch64__ __AARCH64EL__ __AARCH64_CMODEL_SMALL__ __ARM_64BIT_STATE __ARM_ACLE
    __ARM_ALIGN_MAX_STACK_PWR __ARM_ARCH __ARM_ARCH_ISA_A64 __ARM_ARCH_PROFILE __ARM_FEATURE_CLZ
    __ARM_FEATURE_DIRECTED_ROUNDING __ARM_FEATURE_DIV __ARM_FEATURE_FMA __ARM_FEATURE_IDIV
    __ARM_FEATURE_LDREX __ARM_FEATURE_NUMERIC_MAXMIN __ARM_FEATURE_UNALIGNED __ARM_FP
    __ARM_FP16_ARGS __ARM_FP16_FORMAT_IEEE __ARM_FP_FAST __ARM_NEON __ARM_NEON_FP
    __ARM_NEON_SVE_BRIDGE __ARM_PCS_AAPCS64 __ARM_SIZEOF_MINIMAL_ENUM __ARM_SIZEOF_WCHAR_T
    __ARM_STATE_ZA __ARM_STATE_ZT0 __FP_FAST_FMA __FP_FAST_FMAF __GCC_ASM_FLAG_OUTPUTS__
    __HAVE_FUNCTION_MULTI_VERSIONING
"""

# These precede the user's options, which may override them.
DEFAULT_FLAGS = [
    f"--target={TRIPLE}",
    "-nostdinc",
    "-fsigned-char",
    "-fstack-protector-strong",
    "-D__popcorn__=1",
    *(f"-U{macro}" for macro in ISA_MACROS.split()),
]

# These follow the user's options. For ThinLTO clang stops optimizing before anything is vectorized
# or unrolled for one ISA, whatever the -O level.
FORCED_FLAGS = [
    "-flto=thin",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fPIE",
    "-fno-exceptions",
    "-ffp-contract=off",
    "-fno-strict-float-cast-overflow",
    "-mno-outline-atomics",
    "-Xclang",
    "-fexperimental-assignment-tracking=disabled",
]

# Each ISA's suffix, and its name to uname and to LLVM.
ISAS = {"aarch64": "aarch64", "x86-64": "x86_64"}


def prefixes() -> list[str]:
    """Where libraries are installed for popcorn-clang: by default, those of "make ports"."""
    ports = os.path.join(os.path.dirname(HOME), "popcorn-ports")
    listed = os.environ.get("POPCORN_PREFIXES")
    if listed is None:
        return [ports]
    return [os.path.abspath(path) if path else ports for path in listed.split(":")]


def library_folders() -> list[str]:
    return [f"{prefix}/lib" for prefix in [*prefixes(), HOME]]


def version() -> str:
    with open(f"{HOME}/version", encoding="ascii") as file:
        return file.read().strip()
