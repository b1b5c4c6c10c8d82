      PROGRAM TIDY
      DOUBLE PRECISION X(9), Y(9), S, T
      COMMON /FAR/ K
      DATA X /1, 2, 3, 4, 5, 6, 7, 8, 9/
      DO 10 I = 1, 9
   10 Y(I) = X(I) / 3
      S = 0
      T = 1
      CALL SUMS(9, X, S, T)
      PRINT *, S, T
      CALL SHARED(6)
      CALL TWICE(X(2))
      CALL BARE(0)
      K = 200000000
      CALL FILL(0, X, Y(K))
      PRINT *, Y(1)
      END
C     One loop updates two arguments.
      SUBROUTINE SUMS(N, X, S, T)
      DOUBLE PRECISION X(N), S, T
      DO 10 I = 1, N
         S = S + X(I)
         T = MAX(T, X(I))
   10 CONTINUE
      END
C     The jump enters the inner loop, which still has its last bound.
      SUBROUTINE SHARED(N)
      M = 0
      DO 10 I = 1, N
         IF (I .EQ. 3) GOTO 10
         DO 10 J = 1, 5 * I
            M = M + J
   10 CONTINUE
      PRINT *, M
      END
C     A statement function passes one temporary twice.
      SUBROUTINE TWICE(X)
      DOUBLE PRECISION X, Y, F, BUMP
      F(Y) = BUMP(Y, Y)
      Y = F(X + 1)
      PRINT *, Y
      END
      DOUBLE PRECISION FUNCTION BUMP(A, B)
      DOUBLE PRECISION A, B
      A = A + 1
      BUMP = B
      END
C     BARE has no V to pass on.
      SUBROUTINE FULL(N, V)
      ENTRY BARE(N)
      W = TOTAL(N, V)
      PRINT *, W
      END
      FUNCTION TOTAL(N, V)
      TOTAL = 0
      DO 10 I = 1, N
         TOTAL = TOTAL + V
   10 CONTINUE
      END
C     V lies outside its array, and is not read.
      SUBROUTINE FILL(N, X, V)
      DOUBLE PRECISION X(*), V
      DO 10 I = 1, N
         IF (X(I) .GT. 0) V = V + 1
   10 CONTINUE
      END
