# Control flow that compilers produce only now and then. Each function's name ends in the depths
# of its loops, one digit for each.
        .macro function name
        .p2align 4
        .globl \name
        .protected \name
        .type \name, @function
\name:
        .endm
        .macro end name
        .size \name, . - \name
        .endm

        .text
# Falling through the call would close a cycle.
        .macro after_call name, callee
        function \name
        test %rdi, %rdi
        js 3f
1:      test %rsi, %rsi
        je 2f
        ret
2:      call \callee
        nopl (%rax)
3:      neg %rdi
        jmp 1b
        end \name
        .endm

        after_call imported_abort_, abort@PLT
        after_call abort_by_slot_, *abort@GOTPCREL(%rip)
        after_call own_fatal_, fatal_
        after_call fatal_this_time_, fatal_if_asked_
        after_call returning_call_1, puts@PLT
        after_call unknown_fatal_, give_up@PLT

# Only this shows that the imported function never returns.
        function ends_with_it_
        call give_up@PLT
        end ends_with_it_

        function fatal_
        call puts@PLT
        call exit@PLT
        end fatal_

        function fatal_if_asked_
        test %rdi, %rdi
        jne 1f
        ret
1:      call abort@PLT
        end fatal_if_asked_

# A tail call to an earlier function jumps backwards.
        function tail_call_
        jmp fatal_if_asked_
        end tail_call_

# Three entries into one region.
        function irreducible_1
        test %rdi, %rdi
        je 2f
        js 3f
1:      dec %rsi
        je 3f
2:      dec %rdx
        je 1b
3:      dec %rcx
        js 2b
        jne 1b
        ret
        end irreducible_1

# The test of an inner loop was copied ahead of the outer one, which thus has two entries.
        function copied_header_12
        test %rdi, %rdi
        jne 2f
        jmp 3f
1:      test %rdi, %rdi
        je 3f
2:      dec %rdi
        jne 2b
3:      dec %rsi
        jne 1b
        ret
        end copied_header_12

# The padding that nothing reaches is no second entry, so both loops are found.
        function padded_12
        jmp 2f
        .p2align 5
1:      dec %rdx
        jne 1b
2:      dec %rdi
        jne 1b
        ret
        end padded_12

        function computed_goto_1
        jmp *(%rdi)
        add $8, %rdi
        jmp *(%rdi)
        inc %rax
        add $8, %rdi
        jmp *(%rdi)
        ret
        end computed_goto_1

        function undecodable_1
        .byte 0x06, 0x07
1:      vaddpd %zmm0, %zmm1, %zmm1
        dec %rdi
        jne 1b
        ret
        end undecodable_1

        .section .note.GNU-stack, "", @progbits
