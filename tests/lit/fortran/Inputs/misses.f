C     LOOPS THAT ONLY LOOK INDEPENDENT, AND STATE THAT MUST LAST.
      PROGRAM MISSES
      REAL A(100), E(100), F(99), BIG, TWICE
      EQUIVALENCE (E(2), F(1))
      DO 10 I = 1, 100
         A(I) = TWICE(I)
         E(I) = I
   10 CONTINUE
      DO 20 I = 1, 99
   20 F(I) = E(I) + 1
      DO 30 I = 1, 100
   30 A(I) = A(I) + NEXT(I)
      DO 40 I = 1, 3
   40 PRINT *, I, A(I)
      CALL SHIFT(99, A, A(2))
      CALL LARGE(100, A, A(50))
      CALL KEEP(1)
      CALL KEEP(2)
      K = 5
      CALL SHRINK(K, K, E)
      PRINT *, A, E, K
      END
      REAL FUNCTION TWICE(I)
      TWICE = 2 * I
      END
      FUNCTION NEXT(I)
      SAVE LAST
      LAST = MOD(3*LAST + I, 101)
      NEXT = LAST
      END
      SUBROUTINE SHIFT(N, X, Y)
      REAL X(N), Y(N)
      DO 10 I = 1, N
   10 Y(I) = X(I) + 1
      END
      SUBROUTINE LARGE(N, X, BIG)
      REAL X(N)
      DO 10 I = 1, N
   10 BIG = MAX(BIG, X(I) * 2)
      END
      SUBROUTINE KEEP(K)
      IF (K .EQ. 1) M = 42
      PRINT *, M
      END
      SUBROUTINE SHRINK(N, M, X)
      REAL X(*)
      DO 10 I = 1, N
         M = M - 1
   10 X(I) = N
      END
