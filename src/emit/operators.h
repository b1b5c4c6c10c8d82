// C's operators: their tokens, and the parentheses that the grammar or `-Wparentheses` asks for.
#pragma once

#include "ir/splice.h"

namespace heddle::emit {

std::string_view tokenOf(ir::Op op);

/// Whether the user's text for `expr` will be written, and has parentheses around it.
bool bringsParentheses(const ir::Expr& expr);

bool needsParentheses(const ir::Expr& expr, const ir::Slot& slot);
/// The same for the new expression of an edit, whose old text has none.
bool needsParentheses(const ir::Edit& edit);

} // namespace heddle::emit
