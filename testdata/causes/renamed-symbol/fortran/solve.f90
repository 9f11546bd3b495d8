subroutine solve_all
end
subroutine reset_all
end
