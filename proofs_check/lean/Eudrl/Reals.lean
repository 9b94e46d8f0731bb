import Eudrl.Numbers

namespace Eudrl

theorem completeField_exists : Nonempty CompleteField := sorry

end Eudrl
