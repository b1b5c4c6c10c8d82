C     KERNELS WHOSE C TWINS RUN IN PARALLEL.
      PROGRAM TWINS
      INTEGER N, I, J, IDX(3600)
      DOUBLE PRECISION A(60,60), B(60,60), C(60,60), R(60), BIG, S
      COMMON /GRIDS/ A, B, C
      N = 60
      DO 10 J = 1, N
         R(J) = 0
         DO 10 I = 1, N
            A(I,J) = SIGN(1D0, DBLE(I-J)) / (I+J)
            B(I,J) = DBLE(I)**MOD(J,3)
            IDX(I+N*(J-1)) = MOD(I*J, N) + 1
   10 CONTINUE
      CALL MATMUL(N, A, B, C)
      CALL SOR(N, C)
      CALL SCATTR(N*N, IDX, C, R)
      CALL LARGE(N*N, C, BIG)
      S = 0
      DO 20 J = 1, N
         DO 20 I = 1, N
   20 S = S + C(I,J) * R(I) / J
      PRINT '(1P2E25.17)', S, BIG
      END
      SUBROUTINE MATMUL(N, A, B, C)
      DOUBLE PRECISION A(N,N), B(N,N), C(N,N)
      DO 20 J = 1, N
         DO 20 I = 1, N
            C(I,J) = 0
            DO 10 K = 1, N
   10       C(I,J) = C(I,J) + A(I,K) * B(K,J)
   20 CONTINUE
      END
      SUBROUTINE SOR(N, A)
      DOUBLE PRECISION A(N,N)
      DO 10 K = 1, 8
         DO 10 J = 2, N-1
            DO 10 I = 2, N-1
               A(I,J) = (A(I-1,J) + A(I+1,J) + A(I,J-1) + A(I,J+1)) / 4
   10 CONTINUE
      END
      SUBROUTINE SCATTR(M, IDX, X, R)
      INTEGER IDX(M)
      DOUBLE PRECISION X(M), R(*)
      DO 10 K = 1, M
         R(IDX(K)) = R(IDX(K)) + SIN(X(K))
   10 CONTINUE
      END
      SUBROUTINE LARGE(M, X, BIG)
      DOUBLE PRECISION X(0:M-1), BIG
      BIG = 0
      DO 10 K = 0, M-1
         IF (MOD(K,7) .EQ. 0) GOTO 10
         BIG = MAX(BIG, ABS(X(K)))
   10 CONTINUE
      END
