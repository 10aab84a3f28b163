# SPDX-License-Identifier: GPL-2.0
"""The linker script. An aligned pair shares one, in which neutral parts lead each segment:

R   headers, the note, constants
RX  functions whose address is taken | all other code
R                                    | the back end's constants, unwind tables, relocations
RW  RELRO data, constructors         | the dynamic section, the GOT
RW  data, bss
"""

from . import elf
from .errors import Error

PAGE = 0x10000
FUNCTION_ALIGN = 16
PT_POPCORN = 0x60504F50

# Room for what the link adds to the program's object: the native layer and libgcc, and in RELRO.
NATIVE_ROOM = 0x100000
NATIVE_RELRO_ROOM = 0x4000

ALIGNED_FUNCTION = ".text.aligned."
STANDARD = (".text", ".rodata", ".data", ".bss", ".eh_frame", ".init_array", ".fini_array")
NEUTRAL = (
    *(".rodata", ".text.aligned", ".data.rel.ro"),
    *(".init_array", ".fini_array", ".data", ".bss"),
)

# The file with both binaries, which the host's copy carries in a last segment.
PAYLOAD = "pair"

SCRIPT = """\
PHDRS {{
  headers PT_PHDR PHDRS;
  constants PT_LOAD FILEHDR PHDRS FLAGS(4);
  code PT_LOAD FLAGS(5);
  tables PT_LOAD FLAGS(4);
  relocated PT_LOAD FLAGS(6);
  data PT_LOAD FLAGS(6);
  {payload_segment}
  dynamic PT_DYNAMIC FLAGS(6);
  relro 0x6474e552 FLAGS(4);
  frames PT_GNU_EH_FRAME FLAGS(4);
  stack PT_GNU_STACK FLAGS(6);
  note PT_NOTE FLAGS(4);
  {switching_segment}
}}
SECTIONS {{
  . = {headers_room:#x};
  .note.popcorn (TYPE = SHT_NOTE) : ALIGN(4) {{ {note} }} :constants :note
  .note.gnu.build-id : {{ *(.note.gnu.build-id) }} :constants :note
  . += {skip:#x};
  .rodata : ALIGN(64) {{ __popcorn_constants = .; *({constants}) }} :constants
  {user_constants}
  __popcorn_constants_end = .;

  . = ALIGN({page:#x});
  .text.aligned : {{
    __popcorn_functions = .;
    {functions}
    __popcorn_functions_end = .;
  }} :code
  .text : {{ *(.text .text.*) }} :code

  . = ALIGN({page:#x});
  {switching_section}
  .rodata.native : {{
    __popcorn_names = .; *(.rodata.popcorn_names) __popcorn_names_end = .;
    . = ALIGN(4);
    __popcorn_resume_table = .;
    *(.rodata.popcorn_catchers) __popcorn_catchers_end = .;
    *(.rodata.popcorn_resumes) __popcorn_resume_end = .;
    *(.rodata .rodata.*)
  }} :tables
  .eh_frame_hdr : {{ *(.eh_frame_hdr) }} :tables :frames
  .eh_frame : {{ *(.eh_frame) }} :tables
  .dynsym : {{ *(.dynsym) }}
  .gnu.hash : {{ *(.gnu.hash) }}
  .dynstr : {{ *(.dynstr) }}
  .rela.dyn : ALIGN(8) {{ __popcorn_rela_start = .; *(.rela.dyn) __popcorn_rela_end = .; }}

  ASSERT(. <= {relro:#x}, "no room for the native code; this is a bug in popcorn-clang")
  . = {relro:#x};
  .data.rel.ro : {{ __popcorn_relro = .; *({relocated}) }} :relocated :relro
  .init_array : ALIGN(8) {{
    __init_array_start = .;
    *(SORT_BY_INIT_PRIORITY(.init_array.*)) *(.init_array)
    __init_array_end = .;
  }}
  .fini_array : ALIGN(8) {{
    __fini_array_start = .;
    *(SORT_BY_INIT_PRIORITY(.fini_array.*)) *(.fini_array)
    __fini_array_end = .;
    __popcorn_relro_end = .;
  }}
  .dynamic : {{ *(.dynamic) }} :relocated :relro :dynamic
  .got : {{ *(.got .got.plt) *(.data.rel.ro .data.rel.ro.*) }} :relocated :relro

  . = ALIGN(__popcorn_relro_end + {relro_room:#x}, {page:#x});
  .data : {{ __popcorn_data = .; QUAD(0) *(EXCLUDE_FILE({payload}) .data .data.*) }} :data
  {user_data}
  _edata = .;
  .bss : {{ __bss_start = .; *(.bss .bss.*) }} :data
  _end = .;
  {payload_section}
}}
"""

# The note's ranges, as the symbols at their ends.
RANGES = (
    ("__popcorn_constants", "__popcorn_constants_end"),
    ("__popcorn_functions", "__popcorn_functions_end"),
    ("__popcorn_relro", "__popcorn_relro_end"),
    ("__popcorn_data", "_end"),
)


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def is_users(section: elf.Section) -> bool:
    """Whether the program named this section itself."""
    return bool(section.flags & elf.SHF_ALLOC) and not section.name.startswith(STANDARD)


class Layout:
    def __init__(self, objects: list[elf.File], *, aligned: bool) -> None:
        self.aligned = aligned
        self._user_sections: dict[str, int] = {}
        self._slots: dict[str, tuple[int, int]] = {}
        for section in (section for file in objects for section in file.loaded()):
            name = section.name
            if is_users(section):
                if set(name) & set('"*?[\\\n'):
                    raise Error(f"the section name {name!r} has special characters; rename it")
                self._user_sections[name] = self._user_sections.get(name, 0) | section.flags
            elif aligned and name.startswith(ALIGNED_FUNCTION):
                size, align = self._slots.get(name, (1, FUNCTION_ALIGN))
                self._slots[name] = max(size, section.size), max(align, section.align)

        slots = sum(size + align for size, align in self._slots.values())
        self._read_only_size = round_up(max(map(_read_only_bound, objects)) + slots, PAGE)
        data = max(sum(part.size + part.align for part in file.loaded()) for file in objects)
        self.size = self._read_only_size + round_up(data, PAGE) + 4 * PAGE

    def script(
        self, note: str, switching: str, *, skip: int = 0, with_payload: bool = False
    ) -> str:
        """NOTE and SWITCHING are script text. SKIP moves all after the note, by whole PAGEs."""
        section = f".rodata.switching : {{ {switching} }} :tables :switching"
        return SCRIPT.format(
            page=PAGE,
            payload=PAYLOAD,
            headers_room=0x400,
            note=note,
            switching_segment=f"switching {PT_POPCORN:#x} FLAGS(4);" if self.aligned else "",
            switching_section=section if self.aligned else "",
            skip=skip,
            constants=".rodata.neutral" if self.aligned else ".rodata.*",
            relocated=".data.rel.ro.neutral" if self.aligned else ".data.rel.ro.*",
            user_constants=self._place_user_sections(0),
            user_data=self._place_user_sections(elf.SHF_WRITE),
            functions=self._place_functions(),
            relro=skip + self._read_only_size,
            relro_room=NATIVE_RELRO_ROOM,
            payload_segment="payload PT_LOAD FLAGS(4);" if with_payload else "",
            payload_section=f". = ALIGN({PAGE:#x}); .popcorn.pair : {{ {PAYLOAD}(*) }} :payload"
            if with_payload
            else "",
        )

    def _place_user_sections(self, writable: int) -> str:
        return "\n  ".join(
            f'"{name}" : {{ *("{name}") }}'
            for name, flags in self._user_sections.items()
            if flags & elf.SHF_WRITE == writable
        )

    def _place_functions(self) -> str:
        lines, offset = [], 0
        for name, (size, align) in self._slots.items():
            offset = round_up(offset, align)
            lines.append(f". = __popcorn_functions + {offset:#x}; *({name})")
            offset += size
        return "\n    ".join([*lines, f". = __popcorn_functions + {offset:#x};"])


def _read_only_bound(file: elf.File) -> int:
    """More than all that precedes RELRO in the linked binary."""
    total = NATIVE_ROOM
    for section in file.sections:
        if section.flags & elf.SHF_ALLOC and not section.flags & elf.SHF_WRITE:
            # The index of the unwind tables is smaller than they are.
            total += section.size * (2 if section.name == ".eh_frame" else 1) + section.align
        elif section.kind == elf.SHT_RELA and file.sections[section.info].flags & elf.SHF_WRITE:
            total += section.size
    return total
