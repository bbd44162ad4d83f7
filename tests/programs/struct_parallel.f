C     Like struct_parallel.f90, in the fixed form.
      SUBROUTINE STENCIL(A, B, N)
      DOUBLE PRECISION A(N, N), B(N, N)
C$OMP PARALLEL DO
C$OMP&SHARED(A, B)
      DO 10 J = 2, N - 1 ! /* depth 1 */
C        END DO
         DO 10 I = 2, N - 1 ! /* depth 2 */
            A(I, J) = B(I - 1, J)
     &              + B(I + 1, J)
   10 CONTINUE
      END
