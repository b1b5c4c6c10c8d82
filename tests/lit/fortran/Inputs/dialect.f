C     THE RARER PARTS OF THE LANGUAGE, AND A PIPELINE AND TASKS.
      PROGRAM DIALCT
      IMPLICIT DOUBLE PRECISION (A-H, O-Y)
      COMPLEX Z(20)
      CHARACTER*12 TEXT
      LOGICAL SEEN
      DIMENSION V(3,0:4,2), P(500), Q(500)
      COMMON /STATE/ G, L(3)
      NAMELIST /SHOWN/ M
      SQ(X) = X * ABS(X) + MAX(X, 1D0, G)
      DO 10 I = 20, 1, -1
   10 Z(I) = CONJG(CMPLX(I, 2)) ** 2 / (1.0, 3.0)
      WRITE (TEXT, '(2I6)') L(2), I
      READ (TEXT, '(I6)') M
      WRITE (*, SHOWN)
      INQUIRE (FILE='NONE', EXIST=SEEN)
      CALL CUBE(V, 3, 0, 4, M, *20)
      PRINT *, 'NOT REACHED'
   20 CALL AGAIN(V)
      ASSIGN 30 TO JUMP
      GOTO JUMP
   30 GOTO (40, 50), M - 6
   40 PRINT *, Z(3), TEXT // '!', SEEN, (SQ(V(I,1,2)), I = 1, 3)
   50 DO 60 I = 1, 40
         T = HEAVY(I)
         PRINT *, I, T
   60 CONTINUE
      CALL BOTH(P, Q)
      PRINT *, P(500), Q(500)
      END
      SUBROUTINE CUBE(V, N, LO, HI, M, *)
      INTEGER HI
      DOUBLE PRECISION V(N,LO:HI,2), W(30)
      DO 10 K = 1, 2
         DO 10 J = LO, HI, M - 6
            DO 10 I = 1, N
   10 V(I,J,K) = MIN(I, J) - K
      RETURN 1
      ENTRY AGAIN(W)
      W(19) = W(19) + K
      END
      DOUBLE PRECISION FUNCTION HEAVY(I)
      HEAVY = I
      DO 10 K = 1, 900
   10 HEAVY = SQRT(HEAVY + K)
      END
      SUBROUTINE BOTH(P, Q)
      DOUBLE PRECISION P(500), Q(500)
      CALL CHAIN(P)
      CALL CHAIN(Q)
      END
      SUBROUTINE CHAIN(P)
      DOUBLE PRECISION P(500)
      P(1) = 1
      DO 10 I = 2, 500
   10 P(I) = COS(P(I-1))
      END
      BLOCK DATA
      DOUBLE PRECISION G
      COMMON /STATE/ G, L(3)
      DATA G, L /2.5D0, 6, 7, 8/
      END
