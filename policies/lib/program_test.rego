package pulwark.tests.program_test

import data.pulwark.lib

test_a_type_has_one_short_form if {
	lib.short_type("aws:rds/instance:Instance") == "aws:rds:Instance"
	lib.short_type("random:RandomId") == lib.short_type("random:index/randomId:RandomId")
	lib.short_type("kubernetes:apps/v1:Deployment") == "kubernetes:apps/v1:Deployment"
}

test_every_spelling_is_known if {
	lib.type_spellings("random:RandomId") == {"random:RandomId", "random:index:RandomId", "random:index/randomId:RandomId"}
	lib.type_spellings("nonsense") == {"nonsense"}
}

test_only_text_without_interpolation_is_literal if {
	lib.literal("shop")
	every value in ["${name}", "", {"fn::join": []}] {
		not lib.literal(value)
	}
}
